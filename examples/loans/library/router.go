package library

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
)

type api struct{ service *Service }

// NewRouter serves the loans. Only staff, who send the key, may take books back.
func NewRouter(service *Service, staffKey string) http.Handler {
	a, mux := api{service}, http.NewServeMux()
	mux.HandleFunc("POST /loans", a.lend)
	mux.HandleFunc("GET /loans", a.list)
	mux.HandleFunc("GET /loans/{id}", withID(a.show))
	mux.HandleFunc("POST /loans/{id}/renew", withID(a.renew))
	mux.HandleFunc("POST /loans/{id}/return", forStaff(staffKey, withID(a.takeBack)))
	mux.HandleFunc("POST /loans/{id}/pay", withID(a.pay))
	return mux
}

func (a api) lend(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Email string `json:"email"`
		Book  string `json:"book"`
	}
	if decode(w, r, &request) {
		loan, err := a.service.Lend(request.Email, request.Book)
		respond(w, http.StatusCreated, loan, err)
	}
}

func (a api) list(w http.ResponseWriter, r *http.Request) {
	loans, err := a.service.Open(r.URL.Query().Get("email"))
	respond(w, http.StatusOK, loans, err)
}

func (a api) show(w http.ResponseWriter, _ *http.Request, id int) {
	loan, err := a.service.store.Get(id)
	respond(w, http.StatusOK, loan, err)
}

func (a api) renew(w http.ResponseWriter, _ *http.Request, id int) {
	loan, err := a.service.Renew(id)
	respond(w, http.StatusOK, loan, err)
}

func (a api) takeBack(w http.ResponseWriter, r *http.Request, id int) {
	var request struct {
		Damaged bool `json:"damaged"`
	}
	if decode(w, r, &request) {
		loan, err := a.service.Return(id, request.Damaged)
		respond(w, http.StatusOK, loan, err)
	}
}

func (a api) pay(w http.ResponseWriter, r *http.Request, id int) {
	var request struct {
		Cents int `json:"cents"`
	}
	if decode(w, r, &request) {
		loan, err := a.service.Pay(id, request.Cents)
		respond(w, http.StatusOK, loan, err)
	}
}

func forStaff(key string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if key == "" || r.Header.Get("Authorization") != "Bearer "+key {
			complain(w, http.StatusUnauthorized, "staff only")
			return
		}
		next(w, r)
	}
}

func withID(next func(http.ResponseWriter, *http.Request, int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.Atoi(r.PathValue("id"))
		if err != nil {
			complain(w, http.StatusBadRequest, "the id must be a number")
			return
		}
		next(w, r, id)
	}
}

func decode(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.NewDecoder(r.Body).Decode(into)
	if err != nil {
		complain(w, http.StatusBadRequest, "malformed body")
	}
	return err == nil
}

func respond(w http.ResponseWriter, status int, body any, err error) {
	switch {
	case err == nil:
		write(w, status, body)
	case errors.Is(err, ErrNotFound):
		complain(w, http.StatusNotFound, err.Error())
	case errors.Is(err, ErrInvalid), errors.Is(err, ErrWrongPayment):
		complain(w, http.StatusUnprocessableEntity, err.Error())
	case errors.Is(err, ErrOnLoan), errors.Is(err, ErrReturned), errors.Is(err, ErrNoRenewals):
		complain(w, http.StatusConflict, err.Error())
	case errors.Is(err, ErrTooMany):
		complain(w, http.StatusTooManyRequests, err.Error())
	default:
		complain(w, http.StatusInternalServerError, "internal error")
	}
}

func complain(w http.ResponseWriter, status int, message string) {
	write(w, status, map[string]string{"error": message})
}

func write(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// The client has gone if this fails.
	_ = json.NewEncoder(w).Encode(body)
}
