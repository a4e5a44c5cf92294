package view

import (
	"slices"

	"wtjanitor/doctor"
	"wtjanitor/internal/term"
)

// DoctorDocument is the output of doctor.
type DoctorDocument struct {
	Header
	Findings []finding `json:"findings"`
}

type severity string

const (
	severityOK     severity = "ok"
	severityAdvice severity = "advice"
	severityError  severity = "error"
)

// finding is the result of one check. Fix is empty if and only if Severity is severityOK.
type finding struct {
	Check string `json:"check"`
	// RepositoryPath is empty for a check of the installation.
	RepositoryPath string   `json:"repository"`
	Severity       severity `json:"status"`
	Detail         string   `json:"detail"`
	Fix            string   `json:"fix"`
}

func newPassedFinding(check, detail string) finding {
	return finding{Check: check, Severity: severityOK, Detail: detail}
}

func newAdviceFinding(check, detail, fix string) finding {
	return finding{Check: check, Severity: severityAdvice, Detail: detail, Fix: fix}
}

func newErrorFinding(check, detail, fix string) finding {
	return finding{Check: check, Severity: severityError, Detail: detail, Fix: fix}
}

// NewDoctorDocument words a diagnosis.
func NewDoctorDocument(diagnosis doctor.Diagnosis) *DoctorDocument {
	document := &DoctorDocument{Findings: []finding{describeGit(diagnosis)}}
	document.Findings = append(document.Findings, describeSchedule(diagnosis.Schedule)...)
	for _, repository := range diagnosis.Repositories {
		findings := slices.Concat(
			[]finding{describeReflinks(repository)},
			describePolicy(repository),
			describeHooks(repository.Hooks),
			[]finding{describePending(repository), describeStore(repository)},
		)
		for _, found := range findings {
			found.RepositoryPath = repository.Repo.Path
			document.Findings = append(document.Findings, found)
		}
	}
	return document
}

// HasErrors reports whether any check found an error.
func (d *DoctorDocument) HasErrors() bool {
	return slices.ContainsFunc(d.Findings, func(found finding) bool { return found.Severity == severityError })
}

// PrintText prints each fix on a line of its own, so that a command can be copied whole.
func (d *DoctorDocument) PrintText(out *term.Stream) {
	const indent = 8
	styles := map[severity]term.Style{severityOK: term.Green, severityAdvice: term.Yellow, severityError: term.Red}
	repositoryPath := ""
	for _, found := range d.Findings {
		if found.RepositoryPath != repositoryPath {
			repositoryPath = found.RepositoryPath
			out.PrintLine("\n%s", term.Bold.Apply(formatPath(repositoryPath)))
		}
		out.PrintTable(
			[]term.Column{{MaxWidth: indent - 2}, {MaxWidth: 8}, {Fit: term.Wrap, MinWidth: 20}},
			[][]term.Styled{{styles[found.Severity].Apply(string(found.Severity)), term.Plain.Apply(found.Check), term.Plain.Apply(found.Detail)}})
		if found.Fix != "" {
			out.PrintLine("%*sfix: %s", indent, "", term.Bold.Apply(found.Fix))
		}
	}
}
