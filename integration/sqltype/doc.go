// Package sqltype checks IDs against the real libraries that services put them through.
package sqltype

//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -package oapi -generate types,std-http,client -o ../generated/oapi/oapi.go testdata/openapi.yaml
//go:generate sh -c "protoc -I testdata --plugin=protoc-gen-go=`go tool -n protoc-gen-go` --plugin=protoc-gen-go-grpc=`go tool -n protoc-gen-go-grpc` --go_out=paths=source_relative:../generated/orderpb --go-grpc_out=paths=source_relative:../generated/orderpb order.proto"
