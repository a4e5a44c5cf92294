package repolock

// Set holds the locks of several repositories. The zero value is an empty set,
// and Get also accepts a nil *Set. It is not safe for concurrent use.
type Set struct {
	locks []*Lock
	// deferred holds the functions that acquire the locks which are not needed yet.
	deferred map[string]func() (*Lock, error)
}

// NewSet returns a set of the given locks.
func NewSet(locks ...*Lock) *Set { return &Set{locks: locks} }

// Add adds lock to the set.
func (s *Set) Add(lock *Lock) { s.locks = append(s.locks, lock) }

// Defer makes the first Get of gitDir call acquire. A plan can then be built and
// confirmed without a lock, and a repository that it does not change is never locked.
func (s *Set) Defer(gitDir string, acquire func() (*Lock, error)) {
	if s.deferred == nil {
		s.deferred = map[string]func() (*Lock, error){}
	}
	s.deferred[gitDir] = acquire
}

// Get returns the lock of the repository at gitDir. If that is neither held nor
// deferred, the error matches removal.ErrNotLocked.
func (s *Set) Get(gitDir string) (*Lock, error) {
	if s == nil {
		return nil, newNotLockedError(gitDir)
	}
	for _, lock := range s.locks {
		if lock.Require(gitDir) == nil {
			return lock, nil
		}
	}
	acquire, isDeferred := s.deferred[gitDir]
	if !isDeferred {
		return nil, newNotLockedError(gitDir)
	}
	lock, err := acquire()
	if err != nil {
		// Each later step fails at once, instead of waiting for the timeout again.
		s.deferred[gitDir] = func() (*Lock, error) { return nil, err }
		return nil, err
	}
	s.Add(lock)
	return lock, nil
}

// Release releases every lock in the set, and cancels the deferred ones.
func (s *Set) Release() {
	clear(s.deferred)
	for _, lock := range s.locks {
		lock.Release()
	}
}

// GetLogError returns the audit log error of the first lock that has one, or nil.
func (s *Set) GetLogError() error {
	for _, lock := range s.locks {
		if err := lock.GetLogError(); err != nil {
			return err
		}
	}
	return nil
}
