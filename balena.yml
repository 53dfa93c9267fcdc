name: airfed
type: sw.application
version: 0.1.0
description: Air-quality stations that learn to forecast PM2.5 together while their readings stay at home.
data:
  defaultDeviceType: raspberrypi4-64
  supportedDeviceTypes:
    - raspberrypi4-64
