//! Force-field files mean what their own programs mean by them.
