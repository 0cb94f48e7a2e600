//! An empty ledger of either kind, which a test may also change behind the store's back.

use std::path::Path;

use pxflow_store::Shared;

#[derive(Clone, Copy)]
pub enum Kind {
    Sqlite,
    Postgres,
}

fn variable(name: &str) -> String {
    std::env::var(name).expect("run this under scripts/services.py")
}

impl Kind {
    pub fn empty(self) -> Option<Shared> {
        let Self::Postgres = self else { return None };
        let (schema, database) =
            (format!("s{}", uuid::Uuid::now_v7().simple()), variable("PXLAB_TEST_DATABASE"));
        let shared = Some(Shared {
            database: format!("{database}&options=-csearch_path%3D{schema}"),
            objects: variable("PXLAB_TEST_OBJECTS"),
        });
        tamper(Path::new(""), &shared, &format!("CREATE SCHEMA {schema}"));
        shared
    }
}

pub fn tamper(home: &Path, shared: &Option<Shared>, statement: &str) {
    let Some(Shared { database, .. }) = shared else {
        return rusqlite::Connection::open(home.join("ledger.sqlite"))
            .unwrap()
            .execute_batch(statement)
            .unwrap();
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let (client, connection) =
            tokio_postgres::connect(&database.replace("require", "disable"), tokio_postgres::NoTls)
                .await
                .unwrap();
        tokio::spawn(connection);
        client.batch_execute(statement).await.unwrap();
    });
}
