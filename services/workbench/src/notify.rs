//! Desktop notifications. Their text is the window's own, never an agent's, since some desktops read it as markup.

pub(crate) fn show(title: &str, body: &str) {
    if let Err(error) = notify_rust::Notification::new().appname("ide99").summary(title).body(body).show() {
        tracing::debug!(%error, "no desktop notification");
    }
}
