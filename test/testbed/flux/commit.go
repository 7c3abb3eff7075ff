package flux

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Commit makes manifests the content of a GitRepository, which it creates if need be, and returns the new revision.
func (f *Flux) Commit(ctx context.Context, key client.ObjectKey, manifests string) (revision string, err error) {
	var artifact bytes.Buffer
	compressed := gzip.NewWriter(&artifact)
	archive := tar.NewWriter(compressed)
	if err := errors.Join(archive.AddFS(fstest.MapFS{"all.yaml": {Data: []byte(manifests), Mode: 0o644}}), archive.Close(), compressed.Close()); err != nil {
		return "", err
	}
	digest := sha256.Sum256(artifact.Bytes())
	file := fmt.Sprintf("%s-%x.tar.gz", key.Namespace, digest)
	if err := os.WriteFile(filepath.Join(f.dir, file), artifact.Bytes(), 0o600); err != nil {
		return "", err
	}

	repository := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository",
		"spec": map[string]any{"url": f.server.URL, "interval": "1h"},
	}}
	repository.SetNamespace(key.Namespace)
	repository.SetName(key.Name)
	if err := client.IgnoreAlreadyExists(f.cluster.Client.Create(ctx, repository)); err != nil {
		return "", err
	}
	revision = fmt.Sprintf("main@sha1:%.20x", digest)
	status := fmt.Appendf(nil, `{"status":{"artifact":{"path":%q,"url":%q,"revision":%q,"digest":"sha256:%x","lastUpdateTime":%q}}}`,
		file, f.server.URL+"/"+file, revision, digest, time.Now().UTC().Format(time.RFC3339))
	return revision, f.cluster.Client.Status().Patch(ctx, repository, client.RawPatch(types.MergePatchType, status))
}
