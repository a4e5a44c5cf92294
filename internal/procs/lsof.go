package procs

import (
	"strconv"
	"strings"
	"time"
)

// parseLsof parses the output of lsof -F0pcftdDin into processes by PID. Only macOS
// calls it; it has no build constraint so that it is tested on every platform.
func parseLsof(output string) map[int]Process {
	processes := map[int]Process{}
	var current Process
	for line := range strings.SplitSeq(output, "\x00\n") {
		fields := map[byte]string{}
		for field := range strings.SplitSeq(line, "\x00") {
			if field != "" {
				fields[field[0]] = field[1:]
			}
		}
		// lsof escapes paths, so only the inode matches reliably.
		file := FileRef{Path: fields['n']}
		file.ID.Dev, _ = strconv.ParseUint(fields['D'], 0, 64)
		file.ID.Ino, _ = strconv.ParseUint(fields['i'], 10, 64)
		pid, err := strconv.Atoi(fields['p'])
		switch {
		case err == nil:
			current = Process{PID: pid, Program: fields['c']}
		case fields['f'] == "cwd":
			current.Cwd = file
		case fields['t'] == "PIPE":
			// On macOS each end has an address, and is named after the address of the other end.
			current.addPipe(fields['f'], fields['d'], strings.TrimPrefix(file.Path, "->"))
		case fields['t'] == "FIFO" && file.Path == "pipe":
			current.addPipe(fields['f'], fields['i'], fields['i'])
		case file != FileRef{}:
			current.Files = append(current.Files, file)
		}
		processes[current.PID] = current
	}
	delete(processes, 0)
	return processes
}

// mergePsOutput returns each process in the output of ps -o pid=,ppid=,args=,
// combined with its entry in lsofProcesses.
func mergePsOutput(output string, lsofProcesses map[int]Process) []Process {
	var processes []Process
	for line := range strings.Lines(output) {
		pidField, remainder, _ := strings.Cut(strings.TrimSpace(line), " ")
		parentField, arguments, _ := strings.Cut(strings.TrimSpace(remainder), " ")
		pid, err := strconv.Atoi(pidField)
		if err != nil {
			continue
		}
		process := lsofProcesses[pid]
		process.PID = pid
		process.ParentPID, _ = strconv.Atoi(parentField)
		process.Args = []string{strings.TrimSpace(arguments)}
		processes = append(processes, process)
	}
	return processes
}

// areStartTimesDifferent compares two times in the format of ps -o lstart. Text in
// another format proves nothing, so it differs from no time.
func areStartTimesDifferent(recorded, actual string) bool {
	recordedTime, recordedErr := time.Parse(time.ANSIC, strings.TrimSpace(recorded))
	actualTime, actualErr := time.Parse(time.ANSIC, strings.TrimSpace(actual))
	return recordedErr == nil && actualErr == nil && !recordedTime.Equal(actualTime)
}
