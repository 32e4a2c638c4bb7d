//! Internal to testwright.
