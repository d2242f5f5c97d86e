//! Every connection that the window knows, open or not. Each keeps its id until the window closes, so a tab never
//! comes to mean another.

use ide99_core::ConnectionId;
use ide99_profile::{Home, SavedConnection};
use ide99_workbench::ConnectionSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Demo,
    /// From a command line.
    Given,
    Saved,
    /// Only its name is known, from a tab or a log. It cannot be opened.
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Closed,
    Connecting,
    /// With the server's version.
    Connected(String),
    /// With why.
    Down(String),
}

pub(crate) struct Link {
    pub id: ConnectionId,
    /// No two open connections share one.
    pub name: String,
    pub saved: SavedConnection,
    /// Another database of the same server.
    pub database: Option<String>,
    pub origin: Origin,
    pub status: Status,
    /// What tabs remember it by.
    pub home: Home,
}

impl Link {
    pub(crate) fn is_open(&self) -> bool {
        self.status != Status::Closed
    }

    pub(crate) fn is_down(&self) -> bool {
        matches!(self.status, Status::Down(_))
    }

    fn lead_to(&mut self, saved: SavedConnection, origin: Origin) {
        let name = saved.name.trim();
        self.name = self.database.as_ref().map_or_else(|| name.to_owned(), |database| format!("{name}/{database}"));
        self.home = Home { database: self.database.clone(), ..home_of(&saved, origin) };
        (self.saved, self.origin) = (saved, origin);
    }
}

fn home_of(saved: &SavedConnection, origin: Origin) -> Home {
    let address = || ConnectionSpec::parse(&saved.connection).unwrap_or_default().without_password();
    Home { name: saved.name.clone(), database: None, address: (origin == Origin::Given).then(address) }
}

fn is_same_server(one: &Home, other: &Home) -> bool {
    let named = |home: &Home| home.name.trim().to_lowercase();
    one.address == other.address && (one.address.is_some() || named(one) == named(other))
}

#[derive(Default)]
pub(crate) struct Connections {
    links: Vec<Link>,
    saved: Vec<SavedConnection>,
}

impl Connections {
    pub(crate) fn get(&self, id: ConnectionId) -> Option<&Link> {
        self.links.iter().find(|link| link.id == id)
    }

    pub(crate) fn open(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.is_open())
    }

    /// The demo's, those of a command line, and the saved ones in their order. Another database of one follows it
    /// while it is open.
    pub(crate) fn listed(&self) -> Vec<&Link> {
        let is_listed = |link: &&Link| link.is_open() || link.database.is_none() && link.origin != Origin::Missing;
        let mut listed: Vec<_> = self.links.iter().filter(is_listed).collect();
        let place = |link: &Link| self.saved.iter().position(|saved| *saved == link.saved);
        listed.sort_by_cached_key(|link| (link.origin, place(link), link.home.address.clone(), link.database.clone()));
        listed
    }

    /// The connection and every other database that was opened from it.
    pub(crate) fn family(&self, id: ConnectionId) -> Vec<ConnectionId> {
        let is_kin = |link: &&Link| self.get(id).is_some_and(|own| is_same_server(&own.home, &link.home));
        self.links.iter().filter(is_kin).map(|link| link.id).collect()
    }

    pub(crate) fn find(&self, home: &Home) -> Option<ConnectionId> {
        let is_it = |link: &&Link| is_same_server(&link.home, home) && link.database == home.database;
        self.links.iter().find(is_it).map(|link| link.id)
    }

    /// The connection that `home` means, which is made if it is not known yet.
    pub(crate) fn place(&mut self, home: &Home) -> ConnectionId {
        self.find(home).unwrap_or_else(|| {
            let (name, address) = (home.name.clone(), home.address.clone());
            let origin = if address.is_some() { Origin::Given } else { Origin::Missing };
            let bare = SavedConnection { name, connection: address.unwrap_or_default(), ..SavedConnection::default() };
            let server = self.links.iter().find(|link| is_same_server(&link.home, home));
            let (saved, origin) = server.map_or((bare, origin), |server| (server.saved.clone(), server.origin));
            let (id, database) = (ConnectionId(self.links.len() as u64 + 1), home.database.clone());
            let (name, status, home) = (String::new(), Status::Closed, home.clone());
            self.links
                .push_mut(Link { id, name, saved: saved.clone(), database, origin, status, home })
                .lead_to(saved, origin);
            id
        })
    }

    /// By the name that the history or the log has for it.
    pub(crate) fn named(&mut self, name: &str) -> ConnectionId {
        let known = self.links.iter().filter(|link| link.name == name).map(|link| link.id);
        match known.collect::<Vec<_>>()[..] {
            [only] => only,
            _ => self.place(&Home { name: name.to_owned(), ..Home::default() }),
        }
    }

    /// A connection of the command line, the form or the demo.
    pub(crate) fn add(&mut self, mut saved: SavedConnection, mut origin: Origin) -> ConnectionId {
        if self.saved.contains(&saved) {
            origin = Origin::Saved;
        }
        while origin == Origin::Demo && self.saved.iter().any(|other| other.is_named(&saved.name)) {
            saved.name.push('+');
        }
        let id = self.place(&home_of(&saved, origin));
        self.redirect(id, &saved, origin);
        id
    }

    pub(crate) fn redirect(&mut self, id: ConnectionId, saved: &SavedConnection, origin: Origin) {
        let family = self.family(id);
        self.links
            .iter_mut()
            .filter(|link| family.contains(&link.id))
            .for_each(|link| link.lead_to(saved.clone(), origin));
    }

    /// Takes the profile's list. An open connection stays as it was opened.
    pub(crate) fn take_saved(&mut self, saved: Vec<SavedConnection>) {
        for saved in &saved {
            self.place(&home_of(saved, Origin::Saved));
        }
        for link in self.links.iter_mut().filter(|link| !link.is_open() && link.origin >= Origin::Saved) {
            match saved.iter().find(|saved| saved.is_named(&link.saved.name)) {
                Some(saved) => link.lead_to(saved.clone(), Origin::Saved),
                None => link.origin = Origin::Missing,
            }
        }
        self.saved = saved;
    }

    pub(crate) fn set_status(&mut self, id: ConnectionId, status: Status) {
        let taken: Vec<_> = self.open().filter(|link| link.id != id).map(|link| link.name.to_lowercase()).collect();
        let Some(link) = self.links.iter_mut().find(|link| link.id == id) else { return };
        let numbered = (2..).map(|number| format!("{} ({number})", link.name));
        let free =
            std::iter::once(link.name.clone()).chain(numbered).find(|name| !taken.contains(&name.to_lowercase()));
        (link.name, link.status) = (free.unwrap_or_default(), status);
        if !link.is_open() {
            self.take_saved(self.saved.clone());
        }
    }
}
