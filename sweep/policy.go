package sweep

import (
	"wtjanitor/scan"
	"wtjanitor/sweep/retention"
)

// ResolvePolicy returns the policy of a sweep without flags. The threshold's Err is set if a setting is invalid.
func ResolvePolicy(repo *scan.Repository) (retention.Resolution, IdleThreshold) {
	resolution, err := retention.Resolve(nil, repo.Config)
	return resolution, resolveIdleThreshold(repo, resolution, err)
}
