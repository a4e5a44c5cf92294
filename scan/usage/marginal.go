package usage

import "wtjanitor/scan"

// GetMarginalBytes returns how much less d would free without part, which has been added.
func (d *Deletion) GetMarginalBytes(part *scan.Part) int64 {
	for _, owners := range d.usage.listOwnerSets(part) {
		d.deletedOwnerCounts[owners]--
	}
	return d.Add(part)
}
