package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

func (b *Builder) declaration(n ast.Node) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		fn := b.Info.Defs[n.Name].(*types.Func)
		v := b.Object(fn)
		b.declareFunc(n.Type, v)
		b.declareName(fn, v)
		if recv := b.receiver(fn); recv != nil {
			b.objects[fn.Signature().Recv()] = recv
			b.MarkAll(v.Part(1), Pinned) // a method such as Uint64 is there for its type
		}
		if fn.Signature().Recv() != nil {
			method := b.method(fn)
			b.If(Fact{method.Node, Declared}, func() { b.link(v, method) })
		}
	case *ast.TypeSpec:
		if n.Assign.IsValid() {
			break // each use of an alias is a declaration of its own
		}
		if t := b.Info.Defs[n.Name].Type(); !HasInfo(t, types.IsNumeric) {
			v := b.build(t, place{})
			b.declare(n.Type, v)
			if !v.Is(Struct) && !v.Is(Interface) {
				b.declareName(b.Info.Defs[n.Name], v)
			}
		}
	case *ast.StructType:
		fields := b.typeOf(n).(*types.Struct)
		for i, field := range FieldSyntax(n) {
			v := b.Object(fields.Field(i))
			b.declareName(fields.Field(i), v)
			if len(field.Names) == 0 && v.Is(Number) {
				b.Mark(v.Node, Pinned) // the type is also the field's name
			}
			b.declareOnce(field.Type, field.Names, fields.Field(i), v)
		}
	case *ast.InterfaceType:
		for _, method := range n.Methods.List {
			for _, name := range method.Names {
				fn := b.Info.Defs[name]
				b.declare(method.Type, b.Object(fn))
				b.declareName(fn, b.Object(fn))
			}
		}
		b.declareMethods(b.typeOf(n).(*types.Interface))
	case *ast.ValueSpec:
		if _, ok := b.Info.Defs[n.Names[0]].(*types.Var); !ok {
			break
		}
		lhs := make([]ast.Expr, len(n.Names))
		for i, name := range n.Names {
			lhs[i] = name
			if obj := b.Info.Defs[name]; n.Type != nil {
				b.declareName(obj, b.Object(obj))
				b.declareOnce(n.Type, n.Names, obj, b.Object(obj))
			}
		}
		b.assignAll(lhs, n.Values, n.Type == nil)
	}
}

// FieldSyntax returns the declaration of each of a struct's fields, by index.
func FieldSyntax(s *ast.StructType) []*ast.Field { return perName(s.Fields) }

func perName(list *ast.FieldList) []*ast.Field {
	var fields []*ast.Field
	for i := 0; list != nil && i < len(list.List); i++ {
		for range max(1, len(list.List[i].Names)) {
			fields = append(fields, list.List[i])
		}
	}
	return fields
}

// declareOnce declares one of the names that share a written type.
func (b *Builder) declareOnce(typ ast.Expr, names []*ast.Ident, obj types.Object, v *Value) {
	if len(names) < 2 || names[0].Pos() == obj.Pos() {
		b.declare(typ, v)
	} else {
		b.sameType(v, b.Object(b.Info.Defs[names[0]]))
	}
}

func (b *Builder) sameType(x, y *Value) {
	if x.Is(Number) {
		b.Edge(SameType, x.Node, y.Node)
	} else if x != nil {
		for i := range x.parts {
			b.sameType(x.parts[i], y.parts[i])
		}
		for i := range x.typeArgs {
			b.sameType(x.typeArgs[i], y.typeArgs[i])
		}
	}
}

// declareName marks what follows from an object's name and from where it is.
func (b *Builder) declareName(obj types.Object, v *Value) {
	var m Mark
	if b.silenced(obj.Pos()) {
		m |= Ignored
	}
	if b.Alone && obj.Exported() && !isLocal(obj) && b.Types.Name() != "main" && !b.inFunction(obj) {
		m |= Pinned
	}
	_, isFunc := obj.(*types.Func)
	switch {
	case isFunc && NamedLikeID(obj.Name()) && !strings.Contains(obj.Name(), "By"):
		b.MarkAll(v.Part(1), Shared)
	case !isFunc && (!isLocal(obj) || NamedLikeID(obj.Name())):
		m |= Shared
	}
	b.MarkAll(v, m)
}

func (b *Builder) inFunction(obj types.Object) bool {
	return slices.ContainsFunc(b.File(obj.Pos()).Decls, func(decl ast.Decl) bool {
		fn, ok := decl.(*ast.FuncDecl)
		return ok && fn.Body != nil && fn.Body.Pos() <= obj.Pos() && obj.Pos() < fn.End()
	})
}

// declare records where the types of v's numbers are written.
func (b *Builder) declare(typ ast.Expr, v *Value) {
	if v == nil {
		return
	}
	switch typ := typ.(type) {
	case *ast.ParenExpr:
		b.declare(typ.X, v)
	case *ast.StarExpr:
		b.declare(typ.X, v)
	case *ast.ArrayType:
		b.declare(typ.Elt, v.elem())
	case *ast.Ellipsis:
		b.declare(typ.Elt, v.elem())
	case *ast.ChanType:
		b.declare(typ.Value, v.elem())
	case *ast.MapType:
		b.declare(typ.Key, v.Part(0))
		b.declare(typ.Value, v.Part(1))
	case *ast.FuncType:
		b.declareFunc(typ, v)
	case *ast.IndexExpr:
		b.declareTypeArgs(typ.X, []ast.Expr{typ.Index}, v)
	case *ast.IndexListExpr:
		b.declareTypeArgs(typ.X, typ.Indices, v)
	case *ast.Ident, *ast.SelectorExpr:
		t := b.typeOf(typ)
		if _, basic := types.Unalias(t).(*types.Basic); basic && v.Kind == Number {
			b.Retype(v.Node, b.Replace(typ, SQLTypePath, "ID"))
		} else if _, named := t.(*types.Named); named && IsGORMModel(v.Type) {
			b.Retype(v.typeArgs[0].Node, b.Replace(typ, GORMIDPath, "Model"))
		} else if !named || !types.Identical(t, v.Type) {
			b.MarkAll(v, Pinned) // an alias, or the T in "type U T"
		}
	}
}

func (b *Builder) declareTypeArgs(generic ast.Expr, args []ast.Expr, v *Value) {
	if _, alias := b.typeOf(generic).(*types.Alias); alias || len(args) != len(v.typeArgs) {
		b.MarkAll(v, Pinned)
		return
	}
	for i, arg := range args {
		b.declare(arg, v.typeArgs[i])
	}
}

// declareFunc declares a signature, and gives its variables their nodes.
func (b *Builder) declareFunc(typ *ast.FuncType, v *Value) {
	for i, list := range []*ast.FieldList{typ.Params, typ.Results} {
		if list == nil {
			continue
		}
		rest := v.Part(i).parts
		for _, field := range list.List {
			values := rest[:max(1, len(field.Names))]
			rest = rest[len(values):]
			for j, name := range field.Names {
				b.objects[b.Info.Defs[name]] = values[j]
				b.declareName(b.Info.Defs[name], values[j])
			}
			if name, ok := field.Type.(*ast.Ident); ok && len(values) > 1 && values[0].Is(Number) {
				b.splitIfNeeded(field.Names, name.Name, values)
			} else {
				for _, other := range values {
					b.sameType(other, values[0])
				}
			}
			b.declare(field.Type, values[len(values)-1])
		}
	}
}
