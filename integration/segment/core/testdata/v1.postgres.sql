CREATE TABLE public.firn_segments (
    name character varying(128) NOT NULL,
    last_granted bigint NOT NULL,
    stride bigint NOT NULL,
    remainder bigint NOT NULL,
    random_bits integer NOT NULL,
    format_version integer NOT NULL
);
INSERT INTO public.firn_segments VALUES ('orders', 1000, 1, 0, 0, 1);
INSERT INTO public.firn_segments VALUES ('invoices', 9007199254742992, 2, 1, 0, 1);
INSERT INTO public.firn_segments VALUES ('coupons', 1000, 1, 0, 16, 1);
ALTER TABLE ONLY public.firn_segments
    ADD CONSTRAINT firn_segments_pkey PRIMARY KEY (name);
