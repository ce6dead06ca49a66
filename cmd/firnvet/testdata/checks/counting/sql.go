package counting

import (
	"database/sql"

	"checks/counting/model"
	"gorm.io/gorm"
)

const trim = "DELETE FROM orders " + // want `^orders: this SQL calculates with a key`
	"WHERE id < (SELECT MAX(id) FROM orders) - 5000"

func statements(db *gorm.DB, pool *sql.DB, p model.Person) {
	db.Exec(trim)
	db.Raw("SELECT coalesce(max(id), 0)+1 FROM `policies`")                  // want `^policies: this SQL calculates`
	db.Exec("update people\r\n\tset age = 0\r\n\twhere  \"id\"=1")           // want `^people: in this SQL, the constant for id is`
	db.Raw("SELECT * FROM people p JOIN orders AS o ON 1=1 WHERE o.id <= 3") // want `^orders: in this SQL, the constant for o.id is`
	db.Raw("SELECT * FROM public.labels WHERE code IN (0, 2, 3)")            // want `^labels: in this SQL, the constant for code is`
	db.Raw("SELECT (SELECT 1 FROM orders) FROM nodes WHERE 1 = id")          // want `^nodes: in this SQL, the constant for id is`
	db.Model(&model.Order{}).Where("person_id = 1")                          // want `^people: in this SQL, the constant for person_id is`
	db.Where("id < ? - 100", p.ID).Delete(&p)                                // want `^people: this SQL calculates`
	pool.Query("SELECT * FROM nodes WHERE name = $2 AND id = $1", 1, 2)      // want `^nodes: the constant 1`

	db.Exec("UPDATE people SET age = age + 1 WHERE id > 0 AND id % 4 = 1 AND age = 1")
	db.Raw("SELECT id, * FROM people WHERE name = 'id = 1' -- id + 1\n AND id >= 1 /* id = 2 */")
	db.Raw("SELECT * FROM other_program WHERE id = 1")
}

type Event struct{ ID uint }

func (Event) TableName() string { return "audit.events" }

func inAnotherSchema(db *gorm.DB) {
	db.Raw("SELECT * FROM audit.events WHERE id = 1")    // want `^audit.events: in this SQL, the constant for id is`
	db.Raw("SELECT * FROM audit.events WHERE id = ?", 2) // want `^audit.events: the constant 2`
}
