package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnid/firn/snowflake"
)

// otherGenerators finds recent IDs that no lease accounts for, on workers that Firn
// may lease.
func (a *audit) otherGenerators(recent map[worker]sighting, leases leases) []Finding {
	l := a.Layout
	lowBits := l.DatacenterBits + l.WorkerBits + l.SequenceBits
	// Where the other generator's fields lie elsewhere, its workers are misread, and it
	// may use any of Firn's.
	sony := snowflake.Sonyflake()
	misread := l.Tick == sony.Tick && lowBits == sony.WorkerBits+sony.SequenceBits && (!l.WorkerLast || l.SequenceBits != sony.SequenceBits)

	var taken []int
	var example sighting
	f := Finding{Kind: OtherGenerator}
	for w, s := range recent {
		inRange := w.datacenter == a.Datacenter && w.number >= a.FirstWorker && w.number <= a.LastWorker
		if (inRange || misread) && !leases.cover(s.id) {
			taken, f.Columns = append(taken, w.number), append(f.Columns, s.key.String())
			if s.id > example.id {
				example = s
			}
		}
	}
	if len(taken) == 0 {
		return nil
	}
	slices.Sort(taken)
	slices.Sort(f.Columns)
	f.Columns = slices.Compact(f.Columns)
	if misread {
		f.Problem = fmt.Sprintf("Another generator is writing: no lease accounts for recent IDs such as %d in %v.", example.id, example.key)
		f.Advice = "Its clock is that of sonyflake, which puts the sequence before the worker. On this layout it can use any of Firn's workers. " +
			"Use its layout, in a new namespace if another is saved, and check again."
		f.Option, f.Flags = "layout := snowflake.Sonyflake()", "--layout sonyflake"
		if !l.Epoch.Equal(sony.Epoch) {
			f.Option += fmt.Sprintf("; layout.Epoch = time.UnixMilli(%d)", l.Epoch.UnixMilli())
			f.Flags += " --epoch " + l.Epoch.UTC().Format(time.RFC3339Nano)
		}
		return []Finding{f}
	}
	f.Problem = fmt.Sprintf("Another generator is writing: recent IDs, such as %d in %v, come from workers that Firn had not leased (%s).",
		example.id, example.key, listSome(taken))

	const fixFirst = "Give each of its processes a fixed worker, if it picks one itself as MyBatis-Plus and sonyflake do"
	// Only on Twitter's fields do the well-known generators agree where the worker is.
	if twitter := snowflake.Twitter(); l.WorkerLast || l.Tick != twitter.Tick || l.SequenceBits != twitter.SequenceBits || lowBits != twitter.WorkerBits+twitter.SequenceBits {
		f.Advice = "Make sure from its settings that it has exactly this layout, since IDs do not show it. " + fixFirst +
			". Then give Firn a range of other workers, and check again with --workers."
		return []Finding{f}
	}
	first, last := widestGap(taken, a.FirstWorker, a.LastWorker)
	if first > last {
		f.Advice = "It has used every worker. " + fixFirst + ", and check again."
		return []Finding{f}
	}
	// The other fleet's next process is likely to take a neighbouring number.
	margin := (last - first + 1) / 4
	if first > a.FirstWorker {
		first += margin
	}
	if last < a.LastWorker {
		last -= margin
	}
	f.Advice = fixFirst + ". Then keep Firn off its workers, allowing for processes that were quiet or are yet to start."
	f.Option, f.Flags = fmt.Sprintf("assigner.WithWorkers(%d, %d)", first, last), fmt.Sprintf("--workers %d-%d", first, last)
	return []Finding{f}
}

// widestGap returns the longest run from low to high that has none of the sorted numbers.
func widestGap(sorted []int, low, high int) (first, last int) {
	first, last = low, low-1
	for _, next := range append(slices.Clone(sorted), high+1) {
		if next-low > last-first+1 {
			first, last = low, next-1
		}
		low = next + 1
	}
	return first, last
}

func listSome(numbers []int) string {
	const most = 12
	var texts []string
	for _, n := range numbers[:min(len(numbers), most)] {
		texts = append(texts, strconv.Itoa(n))
	}
	if len(numbers) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(numbers)-most))
	}
	return strings.Join(texts, ", ")
}

// ahead finds keys that the layout has yet to reach. New keys would sort below them,
// and could one day repeat them.
func (a *audit) ahead(now time.Time, saved bool) []Finding {
	keys := where(a.keys, func(c *column) bool { return c.ahead > 0 })
	if len(keys) == 0 {
		return nil
	}
	top := slices.MaxFunc(keys, func(a, b *column) int { return cmp.Compare(a.ahead, b.ahead) })
	reached := a.Layout.Decode(top.ahead).Time.Add(a.Layout.Tick)
	f := Finding{
		Kind:    Ahead,
		Columns: names(keys),
		Problem: fmt.Sprintf("%v holds %d, above the %d or so that Firn would issue next, so a new key could repeat an old one.", top, top.ahead, a.Layout.MinID(now)),
	}

	// Whole days keep the epoch readable, and leave a day or more to deploy in.
	const day = 24 * time.Hour
	moved := a.Layout
	moved.Epoch = moved.Epoch.Add(-reached.Sub(now)).Add(-day).Truncate(day).UTC()
	const same = "If a generator with another layout wrote it, give Firn that layout and workers of its own. "
	switch {
	case reached.Sub(now) < day:
		f.Advice = "If a host's clock is fast, correct it. Start Firn after " + reached.Format(time.RFC3339Nano) + "."
	case !saved && moved.Validate() == nil && moved.MinID(now) > top.ahead && moved.End().After(now.Add(shortLife)):
		f.Advice = same + fmt.Sprintf("Or stop that generator, and start above its IDs with an earlier epoch, which lasts until %d.", moved.End().Year())
		f.Option = fmt.Sprintf("layout.Epoch = time.UnixMilli(%d)", moved.Epoch.UnixMilli())
		f.Flags = "--epoch " + moved.Epoch.Format(time.DateOnly)
	case top.ahead < 1<<63-1<<40:
		f.Advice = same + "Or stop that generator, and fill these tables from a counter that starts above their largest key."
		f.Option = fmt.Sprintf(`segment.Open(ctx, db, "keys", segment.WithStart(%d))`, top.ahead+1)
	default:
		f.Advice = same + "There is no room above it: give such rows other keys, or leave these tables out of Firn."
	}
	return []Finding{f}
}

// lead is how far ahead of the store's clock a sound ID can be.
func (a *audit) lead() time.Duration { return 2*time.Second + 2*a.Layout.Tick }
