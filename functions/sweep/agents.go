package sweep

import (
	"bytes"
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/shared/installation"
	"muster/shared/ports"
	"muster/shared/records"
)

// Agents are the binaries that came with this control plane.
type Agents struct {
	release records.Release
	paths   map[string]string // by digest
	checked map[string]bool   // the digests whose blobs this process has found intact
}

// AgentsIn reads the binaries of a folder, which has an installation.AgentFile for at least one architecture.
func AgentsIn(folder string) (Agents, error) {
	var paths []string
	for _, architecture := range installation.Architectures() {
		path := filepath.Join(folder, installation.AgentFile(architecture))
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return Agents{}, fmt.Errorf("the folder %s has no %s", folder, installation.AgentFile(strings.Join(installation.Architectures(), " or -")))
	}
	return ReadAgents(paths...)
}

// ReadAgents reads the binaries of one release. Each says which version and architecture it is.
func ReadAgents(paths ...string) (Agents, error) {
	a := Agents{release: records.Release{SHA256: map[string]string{}}, paths: map[string]string{}, checked: map[string]bool{}}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return a, err
		}
		version, architecture, err := identify(data)
		switch {
		case err != nil:
			return a, fmt.Errorf("%s: %w", path, err)
		case a.release.SHA256[architecture] != "":
			return a, fmt.Errorf("%s is a second agent for %s; check the GOARCH of each", path, architecture)
		case a.release.Version != "" && a.release.Version != version:
			return a, fmt.Errorf("%s has the version %s, and %s has %s; build them together", path, version, paths[0], a.release.Version)
		}
		digest := records.Digest(data)
		a.release.Version, a.release.SHA256[architecture], a.paths[digest] = version, digest, path
	}
	return a, nil
}

var linkedVersion = regexp.MustCompile(`main\.version=([\w.+/-]+)`)

// identify finds the version that `muster-agent --version` prints, without running what may be for another machine.
func identify(binary []byte) (version, architecture string, err error) {
	info, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil || !strings.HasSuffix(info.Path, "/muster-agent") {
		return "", "", errors.New("this is not a build of muster-agent")
	}
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	if architecture = settings["GOARCH"]; settings["GOOS"] != "linux" || !slices.Contains(installation.Architectures(), architecture) {
		return "", "", fmt.Errorf("it is built for %s/%s; use linux, and one of %s", settings["GOOS"], architecture, strings.Join(installation.Architectures(), ", "))
	}
	if linked := linkedVersion.FindStringSubmatch(settings["-ldflags"]); linked != nil {
		return linked[1], architecture, nil
	}
	return cmp.Or(strings.Trim(info.Main.Version, "()"), "devel"), architecture, nil
}

// Publish makes these binaries the release that new hosts get. The first call also stores those that the
// blobs lack or hold damaged. After that, it costs two reads of a record.
func (a Agents) Publish(ctx context.Context, db records.DB, now time.Time) error {
	err := records.Retry(ctx, func() error {
		var tx records.Tx
		_, err := db.Release(ctx, a.release.ID())
		isNew := errors.Is(err, ports.ErrNotFound)
		if isNew {
			a.release.PublishedAt = now
			tx.AddRelease(a.release)
		} else if err != nil {
			return err
		}
		if err := a.upload(ctx, db, isNew); err != nil {
			return err
		}
		if current, err := db.CurrentReleaseID(ctx); err != nil || current == a.release.ID() && !isNew {
			return err
		}
		tx.MakeCurrent(a.release)
		return db.Commit(ctx, &tx)
	})
	if err != nil {
		return fmt.Errorf("publishing the agent %s: %w", a.release.Version, err)
	}
	return nil
}

// upload with always set stores even a binary that is intact, which keeps retention from it until a release names it.
func (a Agents) upload(ctx context.Context, db records.DB, always bool) error {
	for digest, path := range a.paths {
		if !always && !a.checked[digest] {
			intact, err := db.Intact(ctx, records.AgentKey(digest))
			if err != nil {
				return err
			}
			a.checked[digest] = intact
		}
		if !always && a.checked[digest] {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if records.Digest(data) != digest {
			return fmt.Errorf("%s changed while it was being read", path)
		}
		if err := db.PutBlob(ctx, records.AgentKey(digest), data); err != nil {
			return err
		}
	}
	return nil
}
