package flow

import (
	"go/types"
	"regexp"
	"strings"
)

// declareMethods ties an interface's methods to every method that could
// implement them. A type assertion can do that with no conversion in sight.
func (b *Builder) declareMethods(iface *types.Interface) {
	if b.interfaces[iface] {
		return
	}
	b.interfaces[iface] = true
	b.If(Fact{}, func() {
		for fn := range iface.Methods() {
			method := b.method(fn)
			b.Mark(method.Node, Declared)
			b.link(method, b.Object(fn))
		}
	})
}

var parameterName = regexp.MustCompile(`(\(|, )(\w+ )+`)

// method returns the nodes that all methods with fn's name and signature share.
func (b *Builder) method(fn *types.Func) *Value {
	signature := fn.Signature().Params().String() + fn.Signature().Results().String()
	name := "method " + fn.Id() + strings.ReplaceAll(parameterName.ReplaceAllString(signature, "$1"), "interface{}", "any")
	v := b.build(fn.Type(), place{name: name})
	v.Node = b.Node(name)
	return v
}

// linkGenericMethods ties the methods of a value to those of the interface that
// it is assigned to, where type parameters make their signatures read differently.
func (b *Builder) linkGenericMethods(from, to *Value) {
	if from == nil || b.linkingMethods { // a method may return its own interface
		return
	}
	b.linkingMethods = true
	for want := range to.Type.Underlying().(*types.Interface).Methods() {
		obj, path, _ := types.LookupFieldOrMethod(from.Type, true, want.Pkg(), want.Name())
		if have, ok := obj.(*types.Func); ok && (have != have.Origin() || want != want.Origin()) {
			b.link(b.promoted(from, from.Type, path, have), b.member(to, want))
		}
	}
	b.linkingMethods = false
}
