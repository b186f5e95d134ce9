eyetracker.lsl.EyeTracker:
    enable: IOHUB_BOOL
    name:
        IOHUB_STRING:
            min_length: 1
            max_length: 32
    manufacturer_name: LSL (gazegraph)
    model_name: LSL
    device_number: 0
    save_events: IOHUB_BOOL
    stream_events: IOHUB_BOOL
    auto_report_events: IOHUB_BOOL
    event_buffer_length:
        IOHUB_INT:
            min: 1
            max: 1048576
    device_timer:
        interval:
            IOHUB_FLOAT:
                min: 0.001
                max: 0.020
    monitor_event_types:
        IOHUB_LIST:
            valid_values: [MonocularEyeSampleEvent, FixationStartEvent, FixationEndEvent]
            min_length: 1
            max_length: 3
    runtime_settings:
        setup:
            IOHUB_STRING:
                min_length: 2
                max_length: 65536
