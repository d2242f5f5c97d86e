//! MCP over any byte stream.
