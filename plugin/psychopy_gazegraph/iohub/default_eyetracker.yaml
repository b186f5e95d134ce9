eyetracker.lsl.EyeTracker:
    enable: True
    name: tracker
    manufacturer_name: LSL (gazegraph)
    model_name: LSL
    device_number: 0
    save_events: True
    stream_events: True
    auto_report_events: False
    event_buffer_length: 65536
    device_timer:
        interval: 0.002
    monitor_event_types: [MonocularEyeSampleEvent, FixationStartEvent, FixationEndEvent]
    runtime_settings:
        # JSON from psychopy_gazegraph.iohub.config.tracker_config
        setup: '{}'
