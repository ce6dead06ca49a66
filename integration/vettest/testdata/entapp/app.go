// Package entapp has a finding on each line that ends with "// found".
package entapp

import (
	"context"

	_ "github.com/go-sql-driver/mysql"

	"github.com/firnid/firn/integration/generated/club/ent"
)

func write(ctx context.Context, client *ent.Client, team *ent.Team, account *ent.Account) {
	client.Member.Create().OnConflict().IDX(ctx) // found
	client.Account.Create().OnConflict().IDX(ctx)

	client.Member.Create().AddTeams(team)      // found
	client.Member.Update().AddTeamIDs(team.ID) // found
	client.Member.Create().AddFriends()
	client.Member.Create().AddFavourites(team)

	_ = int32(account.ID)                   // found
	client.Account.GetX(ctx, int(narrow())) // found
}

func narrow() int32 { return 0 }
