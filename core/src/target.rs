use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ConnectionId;

/// What a connection is used for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Environment {
    #[default]
    Local,
    Dev,
    Stage,
    Prod,
}

impl Environment {
    pub const ALL: [Self; 4] = [Self::Local, Self::Dev, Self::Stage, Self::Prod];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Dev => "dev",
            Self::Stage => "stage",
            Self::Prod => "prod",
        }
    }
}

/// A connection as the policy sees it: no address and no credentials.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub id: ConnectionId,
    pub name: String,
    pub environment: Environment,
    pub read_only: bool,
}

/// One of the connections that agents may use.
#[derive(Clone, Debug)]
pub struct OpenConnection {
    pub target: Arc<Target>,
    /// Calls that name no connection go here.
    pub is_active: bool,
}
