package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"wtjanitor/internal/units"
)

func (r row) getMedianSeconds() float64 {
	return (r.Seconds[len(r.Seconds)/2] + r.Seconds[(len(r.Seconds)-1)/2]) / 2
}

// printRows writes rows as JSON or Markdown. The table also shows each time as a
// multiple of wtjanitor's, which is the first row of its job.
func printRows(w io.Writer, rows []row, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(rows)
	}
	var table strings.Builder
	table.WriteString("| Corpus | Filesystem | Job | Tool | Median | Range | Relative time | Peak memory | Read from disk | Bytes | Predicted |\n")
	table.WriteString("|---|---|---|---|--:|--:|--:|--:|--:|--:|--:|\n")
	formatMiB := func(count *int64) string {
		if count == nil {
			return ""
		}
		return fmt.Sprintf("%.1f MiB", float64(*count)/(1<<20))
	}
	var baseline row
	for _, r := range rows {
		if r.IsCold {
			r.Job += ", cold"
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | ", r.Corpus, r.Filesystem, r.Job, r.Tool)
		if len(r.Seconds) == 0 {
			status := "failed"
			if r.IsMissing {
				status = "missing"
			}
			table.WriteString(status + " | | | | | | |\n")
			continue
		}
		if r.Corpus != baseline.Corpus || r.Filesystem != baseline.Filesystem || r.Job != baseline.Job {
			baseline = r
		}
		fmt.Fprintf(&table, "%.3f s | %.3f to %.3f | %.2f | %s | %s | %s | %s |\n",
			r.getMedianSeconds(), r.Seconds[0], r.Seconds[len(r.Seconds)-1], r.getMedianSeconds()/baseline.getMedianSeconds(),
			units.FormatSize(r.PeakMemoryBytes), formatMiB(&r.ReadBytes), formatMiB(r.Bytes), formatMiB(r.PredictedBytes))
	}
	_, err := io.WriteString(w, table.String())
	return err
}
