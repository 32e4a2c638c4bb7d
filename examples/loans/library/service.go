// Package library lends books to members.
package library

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"time"
)

const (
	mostOpenLoans = 3
	mostRenewals  = 2
	damageCents   = 1500
)

// The ways in which a request can be refused.
var (
	ErrInvalid      = errors.New("invalid loan")
	ErrOnLoan       = errors.New("the book is on loan")
	ErrTooMany      = errors.New("too many open loans")
	ErrReturned     = errors.New("the book is already returned")
	ErrNoRenewals   = errors.New("no renewals left")
	ErrWrongPayment = errors.New("wrong amount")
)

// A Loan is one book in the hands of one member.
type Loan struct {
	ID       int       `json:"id"`
	Email    string    `json:"email"`
	Book     string    `json:"book"`
	Days     int       `json:"days"`
	Renewals int       `json:"renewals"`
	Returned bool      `json:"returned"`
	FeeCents int       `json:"feeCents"`
	Start    time.Time `json:"start"`
}

// A Notifier writes to members.
type Notifier interface {
	Notify(email, message string) error
}

// LogNotifier writes to the log instead.
type LogNotifier struct{}

// Notify logs the message.
func (LogNotifier) Notify(email, message string) error {
	log.Printf("to %s: %s", email, message)
	return nil
}

// A Service holds the rules of lending.
type Service struct {
	store    Store
	notifier Notifier
	loanDays int
}

// NewService lends each book for so many days at a time.
func NewService(store Store, notifier Notifier, loanDays int) *Service {
	return &Service{store: store, notifier: notifier, loanDays: loanDays}
}

// Lend opens a loan, and tells the member.
func (s *Service) Lend(email, book string) (Loan, error) {
	email = strings.ToLower(strings.TrimSpace(email))
	if !strings.Contains(email, "@") {
		return Loan{}, fmt.Errorf("%w: bad email", ErrInvalid)
	}
	if !strings.HasPrefix(book, "BK-") {
		return Loan{}, fmt.Errorf("%w: bad book number", ErrInvalid)
	}
	open, err := s.Open("")
	if err != nil {
		return Loan{}, err
	}
	own := 0
	for _, loan := range open {
		if loan.Book == book {
			return Loan{}, ErrOnLoan
		}
		if loan.Email == email {
			own++
		}
	}
	if own >= mostOpenLoans {
		return Loan{}, ErrTooMany
	}
	loan, err := s.store.Save(Loan{Email: email, Book: book, Days: s.loanDays, Start: time.Now().UTC()})
	if err != nil {
		return Loan{}, err
	}
	return loan, s.notifier.Notify(email, fmt.Sprintf("%s is yours for %d days", book, loan.Days))
}

// Open lists the loans that are not returned: those of one member, or of all if email is empty.
func (s *Service) Open(email string) ([]Loan, error) {
	all, err := s.store.All()
	if err != nil {
		return nil, fmt.Errorf("cannot list loans: %w", err)
	}
	open := []Loan{}
	for _, loan := range all {
		if !loan.Returned && (email == "" || loan.Email == email) {
			open = append(open, loan)
		}
	}
	return open, nil
}

// Renew adds one period to a loan.
func (s *Service) Renew(id int) (Loan, error) {
	return s.change(id, func(loan *Loan) error {
		if loan.Returned {
			return ErrReturned
		}
		if loan.Renewals >= mostRenewals {
			return ErrNoRenewals
		}
		loan.Renewals++
		loan.Days += s.loanDays
		return nil
	})
}

// Return closes a loan. A damaged book costs a fee.
func (s *Service) Return(id int, damaged bool) (Loan, error) {
	return s.change(id, func(loan *Loan) error {
		if loan.Returned {
			return ErrReturned
		}
		loan.Returned = true
		if damaged {
			loan.FeeCents = damageCents
		}
		return nil
	})
}

// Pay settles the whole fee of a loan.
func (s *Service) Pay(id, cents int) (Loan, error) {
	return s.change(id, func(loan *Loan) error {
		if loan.FeeCents == 0 || cents != loan.FeeCents {
			return ErrWrongPayment
		}
		loan.FeeCents = 0
		return nil
	})
}

func (s *Service) change(id int, apply func(*Loan) error) (Loan, error) {
	loan, err := s.store.Get(id)
	if err != nil {
		return Loan{}, err
	}
	if err := apply(&loan); err != nil {
		return Loan{}, err
	}
	return s.store.Save(loan)
}
