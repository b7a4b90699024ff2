broker_packages: [mosquitto]
