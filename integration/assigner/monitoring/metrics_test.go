// Package monitoring_test checks the manual's ways to export a generator's status.
package monitoring_test

import (
	"context"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func exportToPrometheus(registry prometheus.Registerer, ids *assigner.Generator) {
	registry.MustRegister(
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "firn_ids_issued_total"},
			func() float64 { return float64(ids.Status().Issued) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "firn_wait_seconds_total"},
			func() float64 { return ids.Status().Waited.Seconds() }),
	)
}

func exportToOpenTelemetry(meter metric.Meter, ids *assigner.Generator) error {
	issued, err := meter.Int64ObservableCounter("firn.ids.issued")
	if err != nil {
		return err
	}
	waited, err := meter.Float64ObservableCounter("firn.wait", metric.WithUnit("s"))
	if err != nil {
		return err
	}
	_, err = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		s := ids.Status()
		o.ObserveInt64(issued, int64(s.Issued))
		o.ObserveFloat64(waited, s.Waited.Seconds())
		return nil
	}, issued, waited)
	return err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBothExportersShowIDsAndWaits(t *testing.T) {
	const n = 2000 // enough ticks of this layout that the call must wait for the clock
	ids, err := assigner.OpenFixed(1, assigner.WithLayout(snowflake.JavaScriptSafe()))
	check(t, err)
	defer ids.Close()
	registry, reader := prometheus.NewPedanticRegistry(), sdk.NewManualReader()
	exportToPrometheus(registry, ids)
	check(t, exportToOpenTelemetry(sdk.NewMeterProvider(sdk.WithReader(reader)).Meter("firn"), ids))
	check(t, ids.Fill(t.Context(), make([]sqltype.ID, n)))

	got := map[string]float64{}
	gathered, err := registry.Gather()
	check(t, err)
	for _, m := range gathered {
		got[m.GetName()] = m.GetMetric()[0].GetCounter().GetValue()
	}
	var collected metricdata.ResourceMetrics
	check(t, reader.Collect(t.Context(), &collected))
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch sum := m.Data.(type) {
		case metricdata.Sum[int64]:
			got[m.Name] = float64(sum.DataPoints[0].Value)
		case metricdata.Sum[float64]:
			got[m.Name] = sum.DataPoints[0].Value
		}
	}

	waited := ids.Status().Waited.Seconds()
	for name, want := range map[string]float64{
		"firn_ids_issued_total": n, "firn_wait_seconds_total": waited, "firn.ids.issued": n, "firn.wait": waited,
	} {
		if got[name] != want || want == 0 {
			t.Errorf("%s is %v; want %v, which is above zero", name, got[name], want)
		}
	}
}
