package sqltype

import (
	"context"
	"encoding/json"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/firnid/firn/integration/generated/orderpb"
	"github.com/firnid/firn/integration/sqltype/keys"
	"github.com/firnid/firn/sqltype"
)

type echoServer struct {
	orderpb.UnimplementedOrdersServer
}

func (echoServer) Echo(_ context.Context, m *orderpb.Order) (*orderpb.Order, error) { return m, nil }

func toMessage(r record) *orderpb.Order {
	m := &orderpb.Order{Id: int64(r.ID), Coupon: (*int64)(r.Coupon.Ptr())}
	m.Short, m.Parent, m.Typed, m.Owner = int64(r.Short), (*int64)(r.Parent), int64(r.Typed), int64(r.Owner.ID)
	return m
}

func fromMessage(m *orderpb.Order) (r record) {
	r.ID, r.Coupon = sqltype.ID(m.Id), sqltype.NullID{ID: sqltype.ID(m.GetCoupon()), Valid: m.Coupon != nil}
	r.Short, r.Parent, r.Typed, r.Owner = sqltype.Base58ID(m.Short), (*sqltype.ID)(m.Parent), keys.ShopID(m.Typed), keys.UserID{ID: sqltype.ID(m.Owner)}
	return r
}

func TestGRPCRoundTripsIDs(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	server := grpc.NewServer()
	orderpb.RegisterOrdersServer(server, echoServer{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(t, err)
	defer conn.Close()

	for _, want := range records() {
		reply, err := orderpb.NewOrdersClient(conn).Echo(t.Context(), toMessage(want))
		check(t, err)
		equal(t, fromMessage(reply), want)
	}
}

func TestProtobufJSONHasTheSameStrings(t *testing.T) {
	checkConverts(t, format{
		func(v any) ([]byte, error) { return protojson.Marshal(v.(*orderpb.Order)) }, json.Unmarshal,
	}, toMessage(newRecord(sample)), filled(sampleText))
}
