package flow

import (
	"go/types"
	"regexp"
)

// The packages that the analysis knows by name.
const (
	SQLTypePath = "github.com/firnid/firn/sqltype"
	GORMIDPath  = "github.com/firnid/firn/gormid"
	EntIDPath   = "github.com/firnid/firn/entid"
	EntPath     = "entgo.io/ent"
	GORMPath    = "gorm.io/gorm"
)

// IsNamed reports whether t is the type with the given package and name.
func IsNamed(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

// IsSQLType reports whether t is the type with the given name in sqltype.
func IsSQLType(t types.Type, name string) bool { return IsNamed(t, SQLTypePath, name) }

// IsID reports whether t is one of sqltype's integer types.
func IsID(t types.Type) bool {
	return IsSQLType(t, "ID") || IsSQLType(t, "Of") || IsSQLType(t, "Base58ID")
}

// IsBase58 reports whether t is an ID whose text is not decimal: a Base58ID, or an Of with a prefix.
func IsBase58(t types.Type) bool {
	if !IsSQLType(t, "Of") {
		return IsSQLType(t, "Base58ID")
	}
	method, _, _ := types.LookupFieldOrMethod(types.Unalias(t).(*types.Named).TypeArgs().At(0), true, nil, "IDPrefix")
	_, prefixed := method.(*types.Func)
	return prefixed
}

// IsGORMModel reports whether t is gorm.Model. It is treated as if its key's type
// were a type argument, since each use can become a gormid.Model by itself.
func IsGORMModel(t types.Type) bool { return IsNamed(t, GORMPath, "Model") }

// Deref returns the type that t points at, or else t.
func Deref(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	return types.Unalias(t)
}

// HasInfo reports whether t's underlying type is basic, with one of the
// properties in info.
func HasInfo(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

var idName = regexp.MustCompile(`(^id|_id|I[Dd])s?$`)

// NamedLikeID reports whether a name is like id, userID or role_ids.
func NamedLikeID(name string) bool { return idName.MatchString(name) }

// idLike stands in for sqltype.ID, which a package may not import yet.
var idLike = types.NewNamed(types.NewTypeName(0, nil, "ID", nil), types.Typ[types.Int64], nil)

// onlyTerm returns X for a constraint such as ~X, and otherwise nil.
func onlyTerm(param *types.TypeParam) types.Type {
	constraint := param.Underlying().(*types.Interface)
	if constraint.NumEmbeddeds() != 1 {
		return nil
	}
	if union, ok := constraint.EmbeddedType(0).(*types.Union); ok && union.Len() == 1 {
		return union.Term(0).Type()
	}
	return nil
}
