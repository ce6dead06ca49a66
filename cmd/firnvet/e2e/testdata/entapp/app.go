// Package entapp has a finding on each line that ends with "// found".
package entapp

import (
	"context"

	"entgo.io/ent/dialect/sql/sqljson"

	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/generated/club/ent/account"
	"github.com/firnid/firn/sqltype"
)

func write(ctx context.Context, client *ent.Client, team *ent.Team, account *ent.Account) {
	client.Member.Create().AddTeams(team)      // found
	client.Member.Update().AddTeamIDs(team.ID) // found
	client.Member.Create().AddFriends()
	client.Member.Create().AddFavourites(team)

	_ = int32(account.ID)                   // found
	client.Account.GetX(ctx, int(narrow())) // found
}

func count(ctx context.Context, client *ent.Client, last *ent.Account) {
	client.Account.Delete().Where(account.IDLT(last.ID - 5000)) // found
	client.Account.Query().Where(account.ID(1))                 // found
	client.Account.GetX(ctx, 2)                                 // found
	client.Grant.Create().SetAccountID(3)                       // found
	client.Account.Query().Order(account.ByID())
	sqljson.ValueContains("readers", sqltype.ID(last.ID)) // found
}

func narrow() int32 { return 0 }
