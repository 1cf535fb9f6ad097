package records

import (
	"slices"

	"muster/shared/operator"
)

const fingerprintBytes = 16

// Tally compares two scans of a snapshot. They differ only if a commit that began before the snapshot landed
// during them, in which case the first may have half of it. The zero Tally is ready.
type Tally struct {
	// confirmed has each record of the first scan, and says whether the second had it too.
	confirmed map[[fingerprintBytes]byte]bool
	differs   bool
}

// Add takes a page of the first scan, and returns the records that have not come before.
func (t *Tally) Add(page operator.ExportRecordsResult) (fresh []operator.BackupRecord) {
	if t.confirmed == nil {
		t.confirmed = map[[fingerprintBytes]byte]bool{}
	}
	if t.differs = t.differs || page.Spoiled || len(page.Fingerprints) != fingerprintBytes*len(page.Records); t.differs {
		return nil
	}
	for n, record := range page.Records {
		sum := [fingerprintBytes]byte(page.Fingerprints[n*fingerprintBytes:])
		if _, known := t.confirmed[sum]; !known {
			t.confirmed[sum], fresh = false, append(fresh, record)
		}
	}
	return fresh
}

// Confirm takes a page of the second scan.
func (t *Tally) Confirm(page operator.ExportRecordsResult) {
	if t.differs = t.differs || page.Spoiled || len(page.Fingerprints)%fingerprintBytes != 0; t.differs {
		return
	}
	for sum := range slices.Chunk(page.Fingerprints, fingerprintBytes) {
		if _, known := t.confirmed[[fingerprintBytes]byte(sum)]; !known {
			t.differs = true
			return
		}
		t.confirmed[[fingerprintBytes]byte(sum)] = true
	}
}

// Agrees reports whether both scans had the same records, which are then those of one moment.
func (t *Tally) Agrees() bool {
	for _, confirmed := range t.confirmed {
		if !confirmed {
			return false
		}
	}
	return !t.differs
}
