waitForCredentials: false
