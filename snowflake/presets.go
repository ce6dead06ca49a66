package snowflake

import "time"

// Twitter returns the default layout: 1,024 workers, each with 4,096 IDs a
// millisecond, until 2080. Its IDs sort after those that bwmarrin/snowflake,
// MyBatis-Plus, Hutool and Leaf have already issued.
func Twitter() Layout {
	return Layout{
		Epoch: time.UnixMilli(1288834974657).UTC(), Tick: time.Millisecond,
		TimeBits: 41, WorkerBits: 10, SequenceBits: 12,
	}
}

// JavaScriptSafe returns a layout of 53 bits, for clients that insist on reading
// IDs as numbers: 128 workers, each with 25,600 IDs a second, until 2112.
func JavaScriptSafe() Layout {
	return Layout{
		Epoch: time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC), Tick: 10 * time.Millisecond,
		TimeBits: 38, WorkerBits: 7, SequenceBits: 8,
	}
}

// UIDGenerator returns the layout of Baidu's UidGenerator: 4 million workers,
// each with 8,192 IDs a second. It runs out 8.5 years after the epoch.
func UIDGenerator(epoch time.Time) Layout {
	return Layout{Epoch: epoch, Tick: time.Second, TimeBits: 28, WorkerBits: 22, SequenceBits: 13}
}

// Sonyflake returns the default layout of sony/sonyflake v1: 65,536 workers, each with
// 25,600 IDs a second, until 2188. Version 2 has the same bits, and its Epoch is the
// start of 2025.
func Sonyflake() Layout {
	return Layout{
		Epoch: time.Date(2014, time.September, 1, 0, 0, 0, 0, time.UTC), Tick: 10 * time.Millisecond,
		TimeBits: 39, WorkerBits: 16, SequenceBits: 8, WorkerLast: true,
	}
}

// Discord returns the layout of Discord's IDs. What Discord calls the worker is the
// datacenter here, and its process is the worker.
func Discord() Layout {
	return Layout{
		Epoch: time.Date(2015, time.January, 1, 0, 0, 0, 0, time.UTC), Tick: time.Millisecond,
		TimeBits: 42, DatacenterBits: 5, WorkerBits: 5, SequenceBits: 12,
	}
}

// Instagram returns the layout of Instagram's IDs, with the shard as the worker.
func Instagram() Layout {
	return Layout{
		Epoch: time.UnixMilli(1314220021721).UTC(), Tick: time.Millisecond,
		TimeBits: 41, WorkerBits: 13, SequenceBits: 10,
	}
}

// Mastodon returns the layout of Mastodon's IDs, which has a single worker.
func Mastodon() Layout {
	return Layout{Epoch: time.Unix(0, 0).UTC(), Tick: time.Millisecond, TimeBits: 48, SequenceBits: 16}
}
