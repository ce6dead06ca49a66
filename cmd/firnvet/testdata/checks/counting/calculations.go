package counting // want package:"flows"

import (
	"time"

	"checks/counting/model"
	"checks/counting/old"
	"gorm.io/gorm"
)

func pack(a, b uint64) uint64 {
	return a<<32 | b // want `^nodes, people: a << 32 \| b calculates with a key`
}

func calculations(p, last model.Person, o model.Order, n model.Node, s []string, byID map[uint]string) {
	_ = uint32(n.ID.Uint64()) // want `the ID n.ID.Uint64\(\) is converted to uint32`
	_ = n.ID.Uint64() / 256   // want `^nodes: .* calculates with a key`
	pack(n.ID.Uint64(), uint64(p.ID))
	_ = last.ID + 1                               // want `^people: last.ID \+ 1 calculates with a key`
	_ = (last.ID - p.ID) * 2                      // want `^people: .* calculates with a key`
	_ = 8000 + o.ID                               // want `^orders: 8000 \+ o.ID calculates`
	_ = 1 << o.ID                                 // want `^orders: 1 << o.ID calculates`
	_ = s[p.ID]                                   // want `^people: the key p.ID is used as an index`
	_ = s[p.ID-1]                                 // want `^people: p.ID - 1 calculates`
	_ = s[:o.ID]                                  // want `^orders: the key o.ID is used as an index`
	_ = make([]bool, p.ID+1)                      // want `^people: p.ID \+ 1 calculates`
	_ = make([]bool, 0, p.ID)                     // want `^people: the key p.ID is used as a size`
	time.Sleep(time.Duration(o.ID))               // want `^orders: the key o.ID is used as a duration`
	time.Sleep(time.Duration(o.ID) * time.Second) // want `^orders: .* calculates`

	_ = byID[p.ID]
	_ = s[p.ID%16] + s[p.ID&15] + s[p.Age+1]
	_ = 8000 + p.ID%100
	time.Sleep(time.Duration(o.ID%10) * time.Second)
	time.Sleep(time.Duration(o.ID) % time.Second)
}

func imported(f old.Folder) (model.Node, uint) {
	return model.Node{ID: model.NodeID(f.ID)}, f.ID + 100
}

func loops(db *gorm.DB, first, last model.Order, orders []model.Order) {
	for id := first.ID; id <= last.ID; id++ { // want `^orders: id\+\+ calculates`
	}
	for i := 0; i < 100; i += 10 { // want `^nodes: i \+= 10 calculates`
		db.First(&model.Node{}, i)
	}
	for range last.ID { // want `^orders: this loop counts through a range of keys`
	}
	var largest int64
	db.Model(&model.Policy{}).Select("COALESCE(MAX(id), 0)").Scan(&largest)
	largest++ // want `^policies: largest\+\+ calculates`

	for i := 0; i < len(orders); i++ {
		db.First(&model.Order{}, orders[i].ID)
	}
}
