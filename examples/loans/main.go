// Loans is a small service that lends a library's books. It is an example for testwright.
package main

import (
	"log"
	"net/http"
	"time"

	"example.com/loans/library"
)

func main() {
	config, err := library.LoadConfig()
	if err != nil {
		log.Fatal(err)
	}
	service := library.NewService(library.NewMemoryStore(), library.LogNotifier{}, config.LoanDays)
	server := &http.Server{Addr: config.Address, Handler: library.NewRouter(service, config.StaffKey), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
