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

const sqlgraph = "entgo.io/ent/dialect/sql/sqlgraph."

var thisPackage = reflect.TypeFor[hook]().PkgPath() + "."

// withNewKey marks the stack of a row whose key the hook filled.
func withNewKey(ctx context.Context, next ent.Mutator, m ent.Mutation) (ent.Value, error) {
	return next.Mutate(ctx, m)
}

// callers yields the call stack from the nearest frame. It reads little more
// than is asked for, since a bulk create has several frames for each row.
func callers(yield func(*runtime.Frame) bool) {
	for skip, size := 0, 24; ; skip, size = skip+size, 2*size {
		pcs := make([]uintptr, size)
		n := runtime.Callers(skip, pcs)
		for _, pc := range pcs[:n] {
			if !yield(frameAt(pc)) {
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

// builderFile returns the generated file, such as user_create.go, whose builder has
// had Ent run a statement. It is empty unless Ent is among the nearest callers.
func builderFile() string {
	left, inEnt := 32, false
	for frame := range callers {
		switch left--; {
		case strings.HasPrefix(frame.Function, sqlgraph):
			inEnt = true
		case inEnt:
			return path.Base(frame.File)
		case left == 0:
			return ""
		}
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
		inEnt        bool
		left         = w.Rows()
		row          = rowHooks{filled: w.create != nil && w.create.filled}
	)
	for frame := range callers {
		switch {
		case builder == "" && strings.HasPrefix(frame.Function, sqlgraph):
			inEnt, chain.single = true, frame.Function == sqlgraph+"CreateNode"
		case !inEnt: // a driver
		case builder == "":
			builder, dir = frame.File, path.Dir(frame.File)
		case frame.File == builder:
			sameForAll := !row.other && !row.conditional && (w.create != nil || !row.firn)
			if left--; left == 0 || sameForAll {
				return chain
			}
			row = rowHooks{}
		case frame.Function == "entgo.io/ent.MutateFunc.Mutate":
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
