//! Input past a limit gets a quick error, and builders keep their pace at any size.
