package library

import (
	"errors"
	"fmt"
	"os"
	"strconv"
)

// Config holds the settings of the service.
type Config struct {
	Address  string
	StaffKey string
	LoanDays int
}

// LoadConfig reads the environment.
func LoadConfig() (Config, error) {
	config := Config{Address: getenv("LOANS_ADDRESS", "127.0.0.1:8080"), StaffKey: os.Getenv("LOANS_STAFF_KEY")}
	if config.StaffKey == "" {
		return Config{}, errors.New("LOANS_STAFF_KEY is required")
	}
	days, err := strconv.Atoi(getenv("LOANS_DAYS", "21"))
	if err != nil {
		return Config{}, fmt.Errorf("invalid LOANS_DAYS: %w", err)
	}
	if days < 1 || days > 90 {
		return Config{}, errors.New("LOANS_DAYS must be between 1 and 90")
	}
	config.LoanDays = days
	return config, nil
}

func getenv(name, fallback string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	return fallback
}
