package library

import (
	"errors"
	"slices"
	"sync"
)

// ErrNotFound says that no loan has an id.
var ErrNotFound = errors.New("loan not found")

// A Store keeps loans.
type Store interface {
	// Save gives a new loan its id.
	Save(loan Loan) (Loan, error)
	Get(id int) (Loan, error)
	All() ([]Loan, error)
}

// A MemoryStore forgets its loans when the service stops.
type MemoryStore struct {
	lock  sync.Mutex
	loans []Loan
}

// NewMemoryStore gives an empty store.
func NewMemoryStore() *MemoryStore { return &MemoryStore{} }

// Save adds a new loan, or replaces a known one.
func (s *MemoryStore) Save(loan Loan) (Loan, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if loan.ID == 0 {
		loan.ID = len(s.loans) + 1
		s.loans = append(s.loans, loan)
		return loan, nil
	}
	if loan.ID < 0 || loan.ID > len(s.loans) {
		return Loan{}, ErrNotFound
	}
	s.loans[loan.ID-1] = loan
	return loan, nil
}

// Get returns the loan with this id.
func (s *MemoryStore) Get(id int) (Loan, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if id < 1 || id > len(s.loans) {
		return Loan{}, ErrNotFound
	}
	return s.loans[id-1], nil
}

// All returns the loans in the order of their ids.
func (s *MemoryStore) All() ([]Loan, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	return slices.Clone(s.loans), nil
}
