//go:build linux && !simulate_macos

package procs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"wtjanitor/internal/disk"

	"github.com/sourcegraph/conc/iter"
)

// Field numbers of /proc/PID/stat, as in proc(5).
const (
	stateField     = 3 // the first field after the program name
	parentPIDField = 4
	flagsField     = 9
	startTimeField = 22
)

// kernelThreadFlag is PF_KTHREAD.
const kernelThreadFlag = 0x200000

// List reads /proc. It fails if /proc omits the current process.
func List(context.Context) (*Table, error) {
	pids, err := listNumericEntries("/proc")
	if err != nil || !slices.Contains(pids, strconv.Itoa(os.Getpid())) {
		omittedErr := errors.New("/proc does not list the current process")
		return nil, fmt.Errorf("cannot list processes: %w", errors.Join(err, omittedErr))
	}
	namespaces := newNamespaceCache()
	return newTable(iter.Map(pids, func(pid *string) Process { return readProcess(*pid, namespaces) })), nil
}

// namespaceCache reads the mounts of each mount namespace once. It is safe for concurrent use.
type namespaceCache struct {
	ownNamespace string
	ownView      *mountView
	// views maps a namespace and a root directory to a *mountView.
	views sync.Map
}

func newNamespaceCache() *namespaceCache {
	mounts := parseMountInfo(string(readProcFile("/proc/self/mountinfo")), "/")
	namespace, _ := os.Readlink("/proc/self/ns/mnt")
	return &namespaceCache{ownNamespace: namespace, ownView: newMountView(mounts, mounts)}
}

func (c *namespaceCache) getView(procDir string) *mountView {
	namespace, err := os.Readlink(procDir + "ns/mnt")
	if err != nil || namespace == c.ownNamespace {
		return c.ownView
	}
	root, _ := os.Readlink(procDir + "root")
	if view, found := c.views.Load(namespace + root); found {
		return view.(*mountView)
	}
	mounts := parseMountInfo(string(readProcFile(procDir+"mountinfo")), root)
	view := newMountView(mounts, c.ownView.ownMounts)
	if len(mounts) > 0 { // a process that has just exited has none
		c.views.Store(namespace+root, view)
	}
	return view
}

// IsRunning reports whether pid is alive and, if startTime is a number of clock
// ticks, whether the process started at that time, which detects a reused pid.
func IsRunning(pid int, startTime string) bool {
	actualStartTime := readStat(strconv.Itoa(pid)).getField(startTimeField)
	if _, err := strconv.ParseUint(startTime, 10, 64); err == nil && actualStartTime != "" {
		return actualStartTime == startTime
	}
	return IsAlive(pid)
}

func listNumericEntries(dir string) ([]string, error) {
	handle, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	names, err := handle.Readdirnames(-1)
	return slices.DeleteFunc(names, func(name string) bool { return name[0] < '0' || name[0] > '9' }), err
}

// readProcess ignores errors: they mean that the process has exited or is hidden from this user.
func readProcess(pid string, namespaces *namespaceCache) Process {
	stat := readStat(pid)
	process := Process{Program: stat.program}
	process.PID, _ = strconv.Atoi(pid)
	process.ParentPID, _ = strconv.Atoi(stat.getField(parentPIDField))
	if flags, _ := strconv.ParseUint(stat.getField(flagsField), 10, 64); flags&kernelThreadFlag != 0 {
		return process
	}
	procDir := "/proc/" + pid + "/"
	if arguments := readProcFile(procDir + "cmdline"); len(arguments) > 0 {
		process.Args = strings.Split(string(arguments), "\x00")
	}
	process.mounts = namespaces.getView(procDir)
	process.Cwd.Path, _ = os.Readlink(procDir + "cwd")
	process.addOpenFiles(procDir)
	process.addMappedFiles(procDir)
	return process
}

func (p *Process) addOpenFiles(procDir string) {
	links := []string{"exe", "root"}
	descriptors, _ := listNumericEntries(procDir + "fd")
	for _, descriptor := range descriptors {
		links = append(links, "fd/"+descriptor)
	}
	for _, link := range links {
		target, _ := os.Readlink(procDir + link)
		switch {
		case strings.HasPrefix(target, "/"):
			p.Files = append(p.Files, FileRef{Path: target})
		case strings.HasPrefix(target, "pipe:"):
			p.addPipe(strings.TrimPrefix(link, "fd/"), target, target)
		}
	}
}

func (p *Process) addMappedFiles(procDir string) {
	var previousPath []byte
	for line := range bytes.Lines(readProcFile(procDir + "maps")) {
		start := bytes.IndexByte(line, '/')
		if start < 0 || bytes.Equal(line[start:], previousPath) {
			continue
		}
		previousPath = line[start:]
		path := strings.ReplaceAll(strings.TrimSuffix(string(previousPath), "\n"), `\012`, "\n")
		p.Files = append(p.Files, FileRef{Path: path})
	}
}

// readProcFile returns the bytes read before any error. Every removal rereads all
// of /proc, and os.ReadFile would more than double the number of system calls.
func readProcFile(path string) []byte {
	handle, err := disk.Open(path)
	if err != nil {
		return nil
	}
	defer handle.Close()
	content, _ := io.ReadAll(handle)
	return content
}

// processStat is the content of /proc/PID/stat. It is the zero value if the file is unreadable.
type processStat struct {
	program string
	fields  []string // starts at stateField
}

func readStat(pid string) processStat {
	content := readProcFile("/proc/" + pid + "/stat")
	start := bytes.IndexByte(content, '(')
	end := bytes.LastIndexByte(content, ')')
	if start < 0 || end <= start {
		return processStat{}
	}
	return processStat{program: string(content[start+1 : end]), fields: strings.Fields(string(content[end+1:]))}
}

// getField returns the field with the given proc(5) number, or "" if it is absent.
func (s processStat) getField(number int) string {
	if number-stateField >= len(s.fields) {
		return ""
	}
	return s.fields[number-stateField]
}
