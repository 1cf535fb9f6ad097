// Package supermarket is a stand-in for a Chef Supermarket, for tests.
package supermarket

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"muster/shared/cookbooks"
)

// Handler serves the cookbooks in the folders of dir, which it reads anew for each request. A folder may have
// any name, so there can be several versions of one cookbook. The metadata must state its name, version and dependencies outright.
func Handler(dir string) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(http.ResponseWriter, *http.Request, []cookbook) error) {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			books, err := read(dir)
			if err == nil {
				err = answer(w, r, books)
			}
			if errors.Is(err, errNotFound) {
				http.Error(w, `{"error_code": "NOT_FOUND"}`, http.StatusNotFound)
			} else if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	handle("/universe", universe)
	handle("/api/v1/cookbooks/{name}/versions/{version}", func(w http.ResponseWriter, r *http.Request, books []cookbook) error {
		book, err := find(r, books)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(map[string]any{"version": book.Version, "file": book.url(r), "dependencies": book.dependencies()})
	})
	handle("/api/v1/cookbooks/{name}/versions/{version}/download", download)
	return mux
}

type cookbook struct {
	cookbooks.Metadata
	folder string
}

var errNotFound = errors.New("there is no such cookbook")

func read(dir string) (books []cookbook, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		for _, name := range []string{"metadata.json", "metadata.rb"} {
			file := filepath.Join(dir, entry.Name(), name)
			if _, err := os.Stat(file); err != nil {
				continue
			}
			meta, err := cookbooks.ReadMetadata(file, file)
			if err != nil {
				return nil, err
			} else if meta.Name == "" || meta.Computed() {
				return nil, fmt.Errorf("%s computes its name, version or a dependency; put a metadata.json beside it", file)
			}
			books = append(books, cookbook{meta, filepath.Dir(file)})
			break
		}
	}
	return books, err
}

func find(r *http.Request, books []cookbook) (cookbook, error) {
	for _, book := range books {
		if book.Name == r.PathValue("name") && book.Version == strings.ReplaceAll(r.PathValue("version"), "_", ".") {
			return book, nil
		}
	}
	return cookbook{}, errNotFound
}

func (c cookbook) url(r *http.Request) string {
	return fmt.Sprintf("http://%s/api/v1/cookbooks/%s/versions/%s/download", r.Host, c.Name, c.Version)
}

func (c cookbook) dependencies() map[string]string {
	all := map[string]string{}
	for _, dep := range c.Depends {
		all[dep.Name] = append(dep.Constraints, ">= 0.0.0")[0]
	}
	return all
}

func universe(w http.ResponseWriter, r *http.Request, books []cookbook) error {
	all := map[string]map[string]any{}
	for _, book := range books {
		if all[book.Name] == nil {
			all[book.Name] = map[string]any{}
		}
		all[book.Name][book.Version] = map[string]any{
			"location_type": "opscode", "location_path": "http://" + r.Host + "/api/v1", "download_url": book.url(r), "dependencies": book.dependencies(),
		}
	}
	return json.NewEncoder(w).Encode(all)
}

// download sends a gzipped tar that has the cookbook in one folder.
func download(w http.ResponseWriter, r *http.Request, books []cookbook) error {
	book, err := find(r, books)
	if err != nil {
		return err
	}
	zipper := gzip.NewWriter(w)
	archive, files := tar.NewWriter(zipper), os.DirFS(book.folder)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name == ".git" {
			return fs.SkipDir
		}
		info, statErr := fs.Stat(files, name)
		if err != nil || statErr != nil || !info.Mode().IsRegular() {
			return errors.Join(err, statErr)
		}
		content, err := fs.ReadFile(files, name)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: path.Join(book.Name, name), Mode: int64(info.Mode().Perm()), Size: int64(len(content))})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), zipper.Close())
}
