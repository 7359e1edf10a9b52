-- Driven by ardour.py. With no session in $SESSION it makes one; otherwise it records into it.

local folder = os.getenv("SESSION")
AudioEngine:set_backend("JACK", "", "")

if not io.open(folder .. "/jam.ardour") then
  local session = create_session(folder, "jam", 48000)
  local port = ARDOUR.ChanCount(ARDOUR.DataType("midi"), 1)
  for _, name in ipairs({ "chords", "melody" }) do
    session:new_midi_track(port, port, false, ARDOUR.PluginInfo(), nil, nil, 1, name,
      ARDOUR.PresentationInfo.max_order, ARDOUR.TrackMode.Normal, false)
  end
else
  load_session(folder, "jam")
  ARDOUR.config():set_send_midi_clock(true)
  for _, cable in ipairs({
    '":MIDI Clock out" "$(jack_lsp "Sideman In")"',
    '":chords/midi_out 1" "$(jack_lsp "Sideman In")"',
    '"$(jack_lsp "Sideman Out")" ":melody/midi_in 1"',
  }) do
    assert(os.execute("jack_connect " .. cable))
  end
  Session:route_by_name("melody"):rec_enable_control():set_value(1, PBD.GroupControlDisposition.NoGroup)
  sleep(1)
  Session:maybe_enable_record(false)
  Session:request_roll(ARDOUR.TransportRequestSource.TRS_UI)
  sleep(tonumber(os.getenv("SECONDS_TO_PLAY")))
  Session:request_stop(false, false, ARDOUR.TransportRequestSource.TRS_UI)
  sleep(2)
end

Session:save_state("", false, false, false, false, false)
close_session()
quit()
