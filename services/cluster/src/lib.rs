//! A private throwaway PostgreSQL for the demo and the tests.
//!
//! It drives the installed PostgreSQL programs. It knows no database driver and nothing else of ide99.

mod account;
#[cfg(all(unix, any(test, feature = "testing")))]
mod companions;
mod programs;
#[cfg(any(test, feature = "testing"))]
mod relay;
mod server;
#[cfg(all(unix, test))]
mod tests;
mod watchdog;

#[cfg(all(unix, any(test, feature = "testing")))]
pub use companions::{Helper, PgBouncer};
pub use programs::client_programs;
#[cfg(any(test, feature = "testing"))]
pub use relay::Relay;
pub use server::{Builder, Cluster, free_port};

/// The database that [`Cluster::demo`] creates.
pub const DEMO_DATABASE: &str = "shop";

/// The script that builds the demo shop in an empty database.
pub const SHOP: &str = include_str!("shop.sql");

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "PostgreSQL's server programs (initdb, pg_ctl) were not found. Install the `postgresql` package \
         (`postgresql-server` on Fedora), or set IDE99_PG_BIN to the directory that holds them"
    )]
    NotInstalled,
    #[error("{0} does not hold PostgreSQL's server programs (initdb, pg_ctl)")]
    WrongDirectory(std::path::PathBuf),
    #[error("PostgreSQL does not run as root, and there is no `postgres` or `nobody` account to run it as")]
    NoAccount,
    #[error("{program} failed: {output}")]
    Program { program: String, output: String },
    #[error("cannot set up the throwaway PostgreSQL: {0}")]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
