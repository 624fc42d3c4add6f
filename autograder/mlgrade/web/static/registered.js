// An LMS waits for this before it shows the new tool. It tells nothing, so anyone may hear it.
(window.opener || window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
