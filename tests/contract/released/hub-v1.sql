BEGIN TRANSACTION;
CREATE TABLE history (
    step INTEGER, user TEXT, server TEXT, time INTEGER,
    seconds REAL, memory_seconds REAL, cpu_seconds REAL, waiting_seconds REAL,
    memory_peak INTEGER, memory_limit INTEGER, short_at INTEGER,
    PRIMARY KEY (step, user, server, time)
) WITHOUT ROWID;
INSERT INTO "history" VALUES(300,'élève','gpu',1800000000,60.0,31457280000.0,30.0,30.0,524288000,2147483648,2147483648);
INSERT INTO "history" VALUES(3600,'élève','gpu',1800000000,60.0,31457280000.0,30.0,30.0,524288000,2147483648,2147483648);
INSERT INTO "history" VALUES(86400,'élève','gpu',1799971200,60.0,31457280000.0,30.0,30.0,524288000,2147483648,2147483648);
CREATE TABLE servers (user TEXT, server TEXT, state TEXT NOT NULL, PRIMARY KEY (user, server));
INSERT INTO "servers" VALUES('élève','gpu','{"user":"élève","server":"gpu","groups":["stats"],"time":1800000060.0,"status":"running","figures":{"memory":{"used":524288000,"limit":2147483648,"available":1623195648,"peak":524288000,"swap":0,"guarantee":null,"source":"environment","enforced":false,"level":"ok"},"cpu":{"used":0.5,"limit":2.0,"guarantee":null,"throttled":null,"source":"environment","enforced":false,"level":"ok"},"slowdown":{"cause":"disk","waiting":0.5,"level":"ok","own_threads":null},"gpus":[{"memory_own":1073741824,"memory_used":2147483648,"memory_total":17179869184,"utilization":0.5}],"kernels":1,"idle_memory":131072000,"machine":{"id":"beef","memory_total":68719476736,"memory_available":32212254720}},"run":"a1","last_event_number":2,"day":{"date":"2027-01-15","memory_peak":524288000,"deaths":1,"saves":1},"events":[{"time":1800000060.0,"type":"kernel_died","cause":"out_of_memory"},{"time":1800000060.0,"type":"kernel_saved","cause":null}],"counts":{"kernel_died:out_of_memory":1,"kernel_saved:":1}}');
COMMIT;
PRAGMA user_version = 1;
