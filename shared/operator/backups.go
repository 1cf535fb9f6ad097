package operator

import "encoding/json"

// The operations of this file are Muster's own, and for admins only: what they return holds secrets in the clear.
// A client carries records and blobs from one installation to another without knowing what they mean.

// BeginBackupResult names a snapshot of the records. It lasts until EndBackup, or for two minutes after the last ExportRecords.
type BeginBackupResult struct {
	// BackupId is missing while another backup has its snapshot. Try again.
	BackupId string `json:",omitempty"`
	TakenAt  Time
}

// EndBackupRequest gives a snapshot up. Send it until the result has no More.
type EndBackupRequest struct{ BackupId string }

// EndBackupResult says whether some of the snapshot may be left to delete.
type EndBackupResult struct {
	More bool `json:",omitempty"`
}

// RecordBackupRequest says that the backup with this TakenAt has been written and checked.
type RecordBackupRequest struct{ TakenAt Time }

// Backups is how an installation's backups stand.
type Backups struct {
	// LastAt is the moment of the last good backup, whoever made it.
	LastAt Time `json:",omitzero"`
	// EverySeconds and the fields below are set only if `muster serve` has a schedule.
	EverySeconds int  `json:",omitempty"`
	DueAt        Time `json:",omitzero"`
	Overdue      bool `json:",omitempty"`
	// Problem is why the last scheduled backup failed, if it did.
	Problem string `json:",omitempty"`
}

// ExportRequest asks for a page of the records, or of the blobs.
type ExportRequest struct {
	// BackupId asks for the records of a snapshot, in which one may come twice. Blobs never change, and need none.
	BackupId  string `json:",omitempty"`
	NextToken string `json:",omitempty"`
	// DigestOnly leaves out the records themselves.
	DigestOnly bool `json:",omitempty"`
}

// BackupRecord is a record in a form that any installation can take in.
type BackupRecord struct {
	Partition, Sort string
	Data            json.RawMessage
}

// ExportRecordsResult is a page of records. Heartbeats, join tokens and the like are left out.
type ExportRecordsResult struct {
	Records []BackupRecord `json:",omitempty"`
	// Digest covers the keys, versions and contents of the page's records, and does not depend on how they are paged.
	// The records of a scan are those of one moment if the next scan's pages give the same XOR of digests.
	Digest []byte
	// Fingerprints take the place of Digest for a snapshot, with 16 bytes for each record. The records
	// of a scan are those of one moment if the next scan of that snapshot gives the same set of them.
	Fingerprints []byte `json:",omitempty"`
	// Spoiled says that the snapshot is of no more use. End it, and begin another.
	Spoiled bool `json:",omitempty"`
	// Source has only what this page shows of Machines and Enrolled.
	Source    BackupSource
	NextToken string `json:",omitempty"`
}

// BackupSource is what a restore must know before it begins.
type BackupSource struct {
	// RecordFormat is the newest format that a record may have.
	RecordFormat int
	// Origin names an installation on AWS. A local one has none.
	Origin string `json:",omitempty"`
	// Machines are the launched instances that have a machine, or would launch one by themselves.
	Machines []string `json:",omitempty"`
	// Enrolled are the hostnames that Systems Manager rings.
	Enrolled []string `json:",omitempty"`
}

// BackupBlob is a blob on its way out or in.
type BackupBlob struct {
	Key  string
	Size int64
	// Sha256 is missing from an export if the key does not tell it.
	Sha256 string `json:",omitempty"`
	// Content takes the place of a URL for a blob that holds secrets.
	Content json.RawMessage `json:",omitempty"`
	// Url, with Headers, is where to get or put the bytes.
	Url     string            `json:",omitempty"`
	Headers map[string]string `json:",omitempty"`
}

// ExportBlobsResult is a page of blobs.
type ExportBlobsResult struct {
	Blobs     []BackupBlob
	NextToken string `json:",omitempty"`
}

// BeginRestoreRequest closes an installation that has no stacks and no users, or whose last restore did not finish.
type BeginRestoreRequest struct {
	RecordFormat int
	Origin       string `json:",omitempty"`
	// Machines counts those of the BackupSource, and MachineNames has some of them.
	Machines     int      `json:",omitempty"`
	MachineNames []string `json:",omitempty"`
	// LeaveMachines agrees to restore them as stopped, without their machines, where those are out of reach.
	LeaveMachines bool `json:",omitempty"`
}

// BeginRestoreResult names the restore, which ends any earlier one.
type BeginRestoreResult struct {
	RestoreId string
	// Elsewhere says that the backup's machines are out of reach.
	Elsewhere bool `json:",omitempty"`
	// CaFingerprint is what agents must pin, if the server has its own CA.
	CaFingerprint string `json:",omitempty"`
}

// RestoreRequest is that of the steps after BeginRestore, in their order: ClearRecords until it gives no
// NextToken, ImportBlobs, ImportRecords and FinishRestore. Each call may be made again.
type RestoreRequest struct {
	RestoreId string
	NextToken string         `json:",omitempty"`
	Blobs     []BackupBlob   `json:",omitempty"`
	Records   []BackupRecord `json:",omitempty"`
}

// RestoreResult is the reply to a RestoreRequest.
type RestoreResult struct {
	NextToken string `json:",omitempty"`
	// Blobs answer those of the request, in order. One with Content was sealed anew, and so has another
	// Sha256, which must take the old one's place in every record.
	Blobs []BackupBlob `json:",omitempty"`
}

// MaxBackupBlobs is the most blobs of one page or request.
const MaxBackupBlobs = 100
