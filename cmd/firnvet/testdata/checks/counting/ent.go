package counting

import (
	"checks/counting/ent"
	"checks/counting/ent/alert"
	"checks/counting/ent/group"
	"checks/counting/ent/user"
)

func keepNewest(last *ent.Alert) {
	oldest := last.ID - 5000 // want `^alerts: last.ID - 5000 calculates with a key`
	alert.IDLT(oldest)       // order: alerts
	ent.Desc(alert.FieldID)  // order: alerts
	user.ByID()              // order: users
}

func seed(groups *ent.GroupClient, create *ent.UserCreate, u *ent.User) {
	group.ID(1)          // want `^groups: the constant 1`
	groups.Get(nil, 3)   // want `^groups: the constant 3`
	user.GroupUsersIn(2) // want `^groups: the constant 2`
	if u.ID == 1 {       // want `^users: the constant 1`
		create.SetGroupID(1) // want `^groups: the constant 1`
	}

	create.SetID(42)
	_ = u.ID == 42
	user.Age(1)
}
