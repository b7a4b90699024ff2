service_names: [broker, fog, gateway, publisher, prometheus]
