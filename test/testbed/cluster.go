// Package testbed runs a real Kubernetes control plane on loopback: etcd,
// kube-apiserver and kube-controller-manager. Half of a rollout's behaviour is
// theirs, so tests and the demo use no fake of them.
//
// There are no real nodes. Package kubelet stands in for them.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/plimsoll-dev/plimsoll/test/testbed/kubelet"
	"github.com/plimsoll-dev/plimsoll/test/testbed/process"
	"github.com/plimsoll-dev/plimsoll/test/testbed/tools"
)

// startTimeout is generous because test machines are often overloaded.
const startTimeout = 5 * time.Minute

// Options shape a cluster. The zero value has Plimsoll's CRDs and no mesh's.
type Options struct {
	// CRDs are installed beside Plimsoll's own. InstallCRDs adds more later.
	CRDs []CRDSet
	// WithoutPlimsollCRDs leaves out manifests/crds, for tests of installation.
	WithoutPlimsollCRDs bool
	// WithoutControllerManager starts only etcd and the API server.
	WithoutControllerManager bool
	// HPA also runs the HorizontalPodAutoscaler controller, every second.
	HPA bool
	// EndpointSlices also runs the EndpointSlice controller, which real proxies depend on.
	EndpointSlices bool
	// ControllerManagerQPS limits each built-in controller's API calls. The
	// default is 1,000, against 20 in a real cluster.
	ControllerManagerQPS int
	// APIServerFlags and ControllerManagerFlags come last and so override ours.
	APIServerFlags, ControllerManagerFlags []string
}

// A Cluster is a running control plane.
type Cluster struct {
	// Config, Client, Clientset and the file at Kubeconfig act as an
	// administrator, with no cache and no rate limit.
	Config     *rest.Config
	Client     client.WithWatch
	Clientset  kubernetes.Interface
	Kubeconfig string
	// Dir holds logs and credentials. Stop removes it.
	Dir string

	scratch                            *process.Scratch
	etcdURL                            string
	apiServerArgs                      []string
	etcd, apiServer, controllerManager *process.Process
}

// Left without a logger, controller-runtime complains with a stack trace; and setting one twice at once is a race.
var silenceLibraries = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

// Start runs a control plane until Stop, installing its programs if need be;
// ctx bounds only the start. On Linux the programs also end when this process
// does, however it ends.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	silenceLibraries()
	if err := listSources(); err != nil {
		return nil, err
	}
	scratch, err := process.NewScratch()
	if err != nil {
		return nil, err
	}
	c := &Cluster{scratch: scratch, Dir: scratch.Dir}
	if err := c.start(ctx, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the control plane: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, opts Options) error {
	if err := suitVersion(&opts); err != nil {
		return err
	}
	if err := c.startEtcd(ctx); err != nil {
		return err
	}
	if err := c.configureAPIServer(opts); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	// CRDs go first: the garbage collector looks for new kinds only every 30 s.
	sets := opts.CRDs
	if !opts.WithoutPlimsollCRDs {
		sets = append([]CRDSet{Plimsoll}, sets...)
	}
	if err := c.InstallCRDs(ctx, sets...); err != nil {
		return err
	}
	if opts.WithoutControllerManager {
		return nil
	}
	return c.startControllerManager(ctx, opts)
}

// ControllerManagerPID is for a test that freezes Kubernetes's controllers.
func (c *Cluster) ControllerManagerPID() int { return c.controllerManager.PID() }

// RestartControllerManager kills the controller manager and starts another, with the options that concern it.
func (c *Cluster) RestartControllerManager(ctx context.Context, opts Options) error {
	c.controllerManager.Kill()
	return c.startControllerManager(ctx, opts)
}

// Stop ends the control plane and removes its files.
func (c *Cluster) Stop() error {
	c.controllerManager.Kill()
	c.apiServer.Kill()
	c.etcd.Kill()
	return c.scratch.Close()
}

func (c *Cluster) run(ctx context.Context, name string, args []string, env ...string) (*process.Process, error) {
	path, err := tools.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	// Memory is cheaper than CPU here.
	cmd.Env = append(append(os.Environ(), "GOGC=300"), env...)
	return process.Start(cmd, filepath.Join(c.Dir, name+".log"))
}

func (c *Cluster) startEtcd(ctx context.Context) error {
	clients, err := c.scratch.Address()
	if err != nil {
		return err
	}
	peers, err := c.scratch.Address()
	if err != nil {
		return err
	}
	c.etcdURL = "http://" + clients
	// The API server waits for etcd by itself, but would hide why it failed.
	c.etcd, err = c.run(ctx, "etcd", []string{
		"--data-dir=" + filepath.Join(c.Dir, "etcd"),
		"--listen-client-urls=" + c.etcdURL,
		"--advertise-client-urls=" + c.etcdURL,
		"--listen-peer-urls=http://" + peers,
		"--initial-advertise-peer-urls=http://" + peers,
		"--initial-cluster=default=http://" + peers,
		"--quota-backend-bytes=8589934592",
		"--unsafe-no-fsync",
	}, "ETCD_UNSUPPORTED_ARCH=arm64")
	if err != nil {
		return err
	}
	return await(ctx, c.etcd, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", clients)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (c *Cluster) configureAPIServer(opts Options) error {
	address, err := c.scratch.Address()
	if err != nil {
		return err
	}
	credentialFlags, err := c.createCredentials(address)
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(address)
	c.apiServerArgs = append(append(credentialFlags,
		"--etcd-servers="+c.etcdURL,
		"--bind-address="+host,
		"--advertise-address="+host,
		"--secure-port="+port,
		"--endpoint-reconciler-type=none",
		"--authorization-mode=RBAC",
		"--service-cluster-ip-range=10.96.0.0/16",
	), opts.APIServerFlags...)

	if c.Clientset, err = kubernetes.NewForConfig(protobuf(c.Config)); err != nil {
		return err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: NewScheme()})
	return err
}

// StopAPIServer kills the API server, as a crash would. etcd keeps the state.
func (c *Cluster) StopAPIServer() { c.apiServer.Kill() }

// StartAPIServer brings a stopped API server back on the same address, and
// waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) (err error) {
	if c.apiServer, err = c.run(ctx, "kube-apiserver", c.apiServerArgs); err != nil {
		return err
	}
	return await(ctx, c.apiServer, func(ctx context.Context) error {
		return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

func (c *Cluster) startControllerManager(ctx context.Context, opts Options) (err error) {
	controllers := []string{
		"deployment", "replicaset", "garbagecollector", "namespace", "disruption", "job", "resourcequota", "serviceaccount",
	}
	if opts.HPA {
		controllers = append(controllers, "horizontalpodautoscaling")
	}
	if opts.EndpointSlices {
		controllers = append(controllers, "endpointslice")
		// That controller leaves out a pod whose Node does not exist.
		if err := c.Client.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: kubelet.NodeName}}); err != nil {
			return err
		}
	}
	qps := opts.ControllerManagerQPS
	if qps == 0 {
		qps = 1000
	}
	c.controllerManager, err = c.run(ctx, "kube-controller-manager", append([]string{
		"--kubeconfig=" + c.Kubeconfig,
		"--controllers=" + strings.Join(controllers, ","),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=" + strconv.Itoa(qps),
		"--kube-api-burst=" + strconv.Itoa(qps*3/2),
		"--horizontal-pod-autoscaler-sync-period=1s",
	}, opts.ControllerManagerFlags...))
	if err != nil {
		return err
	}
	// It serves no port, but this ServiceAccount shows that its controllers run.
	return await(ctx, c.controllerManager, func(ctx context.Context) error {
		_, err := c.Clientset.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func await(ctx context.Context, p *process.Process, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return p.Await(ctx, ready)
}

// CreateNamespace ensures a namespace in which pods can be created at once. A
// name that ends in a dash gets a random suffix. It returns the full name.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) (string, error) {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if strings.HasSuffix(name, "-") {
		ns.ObjectMeta = metav1.ObjectMeta{GenerateName: name}
	}
	if err := client.IgnoreAlreadyExists(c.Client.Create(ctx, ns)); err != nil {
		return "", err
	}
	return ns.Name, c.ensureServiceAccount(ctx, ns.Name, "default")
}

func (c *Cluster) ensureServiceAccount(ctx context.Context, namespace, name string) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, account))
}

// FreeAddress reserves a loopback host:port until the cluster stops.
func (c *Cluster) FreeAddress() (string, error) { return c.scratch.Address() }
