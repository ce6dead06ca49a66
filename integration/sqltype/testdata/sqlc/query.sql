-- name: CreateRecord :exec
INSERT INTO records (id, short, parent, coupon, typed, owner) VALUES ($1, $2, $3, $4, $5, $6);

-- name: GetRecord :one
SELECT * FROM records WHERE id = $1;
