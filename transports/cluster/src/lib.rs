//! A private throwaway PostgreSQL for the demo and the tests.
