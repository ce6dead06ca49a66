package entid

import (
	"context"
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"

	"entgo.io/ent"
)

// Ent tells a driver neither who built a statement nor which hooks wait for its
// result. The call stack shows both.

const sqlgraph, mutate = "entgo.io/ent/dialect/sql/sqlgraph.", "entgo.io/ent.MutateFunc.Mutate"

var thisPackage = reflect.TypeFor[hook]().PkgPath() + "."

// withNewKey marks the stack of a row whose key the hook filled.
func withNewKey(ctx context.Context, next ent.Mutator, m ent.Mutation) (ent.Value, error) {
	return next.Mutate(ctx, m)
}

// callers yields the call stack from the generated builder that has had Ent run a
// statement, and whether it creates a single row. It yields nothing for the program's
// own SQL, and reads little ahead, since a bulk create has several frames for each row.
func callers(yield func(frame *runtime.Frame, single bool) bool) {
	entry, pastEnt := "", false // entry is the function of Ent's that the builder called
	for skip, size := 0, 24; ; skip, size = skip+size, 2*size {
		pcs := make([]uintptr, size)
		n := runtime.Callers(skip, pcs)
		for _, pc := range pcs[:n] {
			switch frame := frameAt(pc); {
			case !pastEnt && strings.HasPrefix(frame.Function, sqlgraph):
				entry = frame.Function
			case entry != "":
				if pastEnt = true; !yield(frame, entry == sqlgraph+"CreateNode") {
					return
				}
			case frame.Function == mutate: // A hook ran the statement.
				return
			}
		}
		if n < size {
			return
		}
	}
}

var frames sync.Map // a program counter to its *runtime.Frame, which is slow to find

func frameAt(pc uintptr) *runtime.Frame {
	frame, ok := frames.Load(pc)
	if !ok {
		found, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		frame, _ = frames.LoadOrStore(pc, &found)
	}
	return frame.(*runtime.Frame)
}

// builderFile returns the file of the first of [callers], such as user_create.go, if any.
func builderFile() string {
	for frame := range callers {
		return path.Base(frame.File)
	}
	return ""
}

// A hookChain describes the hooks that wait for an insert.
type hookChain struct {
	single     bool // whether they belong to Create, and not to CreateBulk
	otherHooks bool // whether any is the program's own
	exposed    bool // whether one of those gets a filled key back before Firn can correct it
}

// rowHooks describes the frames of one row, from its innermost hook outwards.
type rowHooks struct {
	filled      bool // withNewKey is among them
	firn, other bool // whose hook is the innermost
	conditional bool // a hook.If passed this row on, and may not do so for the next
}

// waitingHooks reads the hooks of w's rows, from the last row. The frames of a
// row lie between two frames of its generated builder.
func (w *write) waitingHooks() (chain hookChain) {
	var (
		builder, dir string
		left         = w.Rows()
		row          = rowHooks{filled: w.create != nil && w.create.filled}
	)
	for frame, single := range callers {
		switch {
		case builder == "":
			builder, dir, chain.single = frame.File, path.Dir(frame.File), single
		case frame.File == builder:
			sameForAll := !row.other && !row.conditional && (w.create != nil || !row.firn)
			if left--; left == 0 || sameForAll {
				return chain
			}
			row = rowHooks{}
		case frame.Function == mutate:
		case strings.TrimPrefix(frame.File, dir) == "/runtime/runtime.go": // a privacy policy, which ignores the result
		case strings.TrimPrefix(frame.File, dir) == "/hook/hook.go":
			row.conditional = true
		case strings.HasPrefix(frame.Function, thisPackage):
			row.firn = !row.other
			row.filled = row.filled || frame.Function[len(thisPackage):] == "withNewKey"
		default:
			chain.otherHooks, row.other = true, !row.firn
		}
		if chain.exposed = row.filled && (row.other || w.create == nil); chain.exposed {
			break
		}
	}
	return chain
}
