file('/etc/hosts') { content "127.0.0.1 localhost\n10.77.0.99 theirs\n" }
